// Runs a real host with an empty home folder, no key, and no network but its own loopback.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";

/** Gives what the model saw at each step. The arguments are those of `drive.js`. */
export async function drive(host, script, setup = {}) {
  // As the first process of its namespace, it takes with it whatever the host leaves running.
  const isolation = ["--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
  const command = [process.execPath, join(import.meta.dirname, "drive.js"), host, JSON.stringify(script), JSON.stringify(setup)];
  const { stdout, stderr } = await promisify(execFile)("unshare", [...isolation, ...command], { maxBuffer: 64 << 20 });
  // Each dialect nests JSON within JSON, to its own depth.
  const steps = JSON.parse(stdout).map(({ result = "", ...rest }) => ({ ...rest, result: result.replaceAll(/\\n|[\\\s]/g, "") }));
  assert.ok(steps.every(({ result }) => result), stdout + stderr);
  return steps;
}
