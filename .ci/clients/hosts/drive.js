// Runs one host through a script, and prints what its model saw: `drive.js HOST SCRIPT SETUP`.
// Its server is `desk` on HTTP, unless SETUP has one that registers itself. That is JSON, with these members:
// `name`; `program`, the words before `install`; `options` for that; the `folder` to work in; and `variables`.
// It must be started in a network namespace of its own.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, writeFile } from "node:fs/promises";
import { networkInterfaces } from "node:os";
import { dirname, join, resolve } from "node:path";

import { start, temporaryFolder } from "../support.js";
import { startModel } from "./model.js";
import { HOSTS } from "./settings.js";

if (Object.keys(networkInterfaces()).length > 0) throw new Error("this is no fresh network namespace");
execFileSync("ip", ["link", "set", "lo", "up"]);

const cleanUps = [];
const scope = { after: (cleanUp) => cleanUps.push(cleanUp) };
const [host, script, setup] = process.argv.slice(2);
const { name = "desk", program: installed, options = [], folder, variables } = JSON.parse(setup);
const [model, server, home] = await Promise.all([startModel(JSON.parse(script), name), installed ? {} : start(scope, "desk"), temporaryFolder(scope)]);
const { id, command: [program, ...args], files, env } = HOSTS[host](model.url, server.url, name);
for (const [name, content] of Object.entries(files)) {
  await mkdir(dirname(join(home, name)), { recursive: true });
  await writeFile(join(home, name), typeof content === "string" ? content : JSON.stringify(content));
}
const PATH = [variables?.PATH, resolve(import.meta.dirname, "../node_modules/.bin"), "/usr/bin", "/bin"].filter(Boolean).join(":");
const place = { cwd: folder ?? home, env: { ...variables, HOME: home, PATH, ...env }, stdio: ["ignore", 2, 2] };
if (installed) execFileSync(installed[0], [...installed.slice(1), "install", id, ...options], place);
await once(spawn(program, args, { ...place, timeout: 150_000 }), "exit");
await Promise.allSettled(cleanUps.map((cleanUp) => cleanUp()));
process.stdout.write(JSON.stringify(model.steps), () => process.exit());
