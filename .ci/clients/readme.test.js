// The README's first lines, from an empty folder to a tool in each host.

import assert from "node:assert/strict";
import { exec } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { drive } from "./hosts/isolate.js";
import { HOSTS } from "./hosts/settings.js";
import { program, root, temporaryFolder, toolchain } from "./support.js";

const readme = await readFile(join(root, "README.md"), "utf8");
const [setUp, source, use] = [...readme.matchAll(/^```.*\n([^]*?)^```/gm)].map(([, block]) => block);

// Two of the hosts never read standard error, which holds less than this.
const PRINTING_TOOL = `
/// Print 2 MB.
#[tool(read_only)]
fn shout() -> &'static str {
    (0..20_000).for_each(|line| println!("{line:099}"));
    "has shouted"
}
`;

test("they make a server that answers and registers itself", async (t) => {
  const home = await temporaryFolder(t);
  const env = { ...toolchain, CARGO_TARGET_DIR: join(root, "target"), ...process.env, HOME: home, CLAUDE_CONFIG_DIR: "" };
  const shell = (lines, cwd) => promisify(exec)(`set -e\n${lines}`, { cwd, env });

  await shell(setUp.replace("<the URL of this repository>", `file://${root}`), home);
  await writeFile(join(home, "hello/src/main.rs"), source);
  const { stdout } = await shell(use, join(home, "hello"));
  assert.equal(stdout.split("\n")[0], use.match(/# prints (.*)/)[1]);
  assert.equal(JSON.parse(await readFile(join(home, ".claude.json"))).mcpServers.hello.command, program("hello"));

  await writeFile(join(home, "hello/src/main.rs"), source + PRINTING_TOOL);
  await shell("cargo build -q", join(home, "hello"));
});

for (const host of Object.keys(HOSTS)) {
  test(`${host} starts that server, and calls its tool after one that prints 2 MB`, async () => {
    const [shouted, sum] = await drive(host, [{ tool: "shout", args: {} }, { tool: "add", args: { a: 4700, b: 11 } }], { name: "hello", program: [program("hello")] });
    assert.match(shouted.result, /hasshouted/);
    assert.match(sum.result, /4711/);
  });
}
