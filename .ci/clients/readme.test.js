// The README's `curl` line gets the answer that is printed below it.

import assert from "node:assert/strict";
import { exec } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { root, start } from "./support.js";

test("the first call works as it is written", async (t) => {
  const { url } = await start(t, "calc");
  const readme = await readFile(join(root, "README.md"), "utf8");
  const [, command, answer] = readme.match(/^(curl .*)\n# .*("structuredContent":\{.*?\})/m);
  const { stdout } = await promisify(exec)(command.replace("http://127.0.0.1:8080/mcp", url));
  assert.ok(stdout.includes(answer), stdout);
});
