// Settings, the log, and a server that works on files, in each real host.

import assert from "node:assert/strict";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";

import { drive } from "./hosts/isolate.js";
import { HOSTS } from "./hosts/settings.js";
import { program, temporaryFolder, toolchain } from "./support.js";

const hex = (text) => Buffer.from(text).toString("hex");
// Each part is something that one of the hosts expands.
const AWKWARD = "$HOME ${HOME} \\$a {env:HOME} {file:a}";

for (const host of Object.keys(HOSTS)) {
  test(`${host} passes on the settings, and the log shows a mistyped call`, async (t) => {
    const log = join(await temporaryFolder(t), "log");
    const words = ["--token", "pa$word", "--key", AWKWARD, "--label", AWKWARD, "--read-only", "--log", log];
    // Gemini CLI refuses a wrong type itself, so this mistake is one that no schema shows.
    const script = [{ tool: "credentials", args: {} }, { tool: "entries", args: { address: "127.0.0.1;80" } }];
    const [told, refused] = await drive(host, script, { name: "ledger", program: [program("ledger"), ...words] });
    assert.match(told.offered, /entries/);
    assert.doesNotMatch(told.offered, /erase/);
    assert.ok(told.result.includes(["pa$word", AWKWARD, AWKWARD].map(hex).join("-") + "-pa$word"), told.result);
    assert.match(refused.result, /invalid_input/);

    const text = await readFile(log, "utf8");
    const lines = text.trim().split("\n").map((line) => JSON.parse(line));
    const call = lines.find((line) => line.in?.params?.name === "entries").in;
    const refusal = lines.find((line) => line.out?.id === call.id && line.causes);
    assert.ok(refusal.out.result.isError && refusal.repeat.includes(`call entries --arguments '{"address":"127.0.0.1;80"`), text);
    assert.ok(!text.includes("pa$word") && text.includes("-[secret]"), text);
  });

  test(`${host} searches, reads, edits and tests the project in its folder`, async (t) => {
    const folder = await temporaryFolder(t);
    await mkdir(join(folder, "src"));
    await writeFile(join(folder, "Cargo.toml"), "[package]\nname = 'sums'\nedition = '2024'\n[lib]\ndoctest = false\n");
    await writeFile(join(folder, "src/lib.rs"), "#[test]\nfn adds() {\n    assert_eq!(1 + 1, 4711);\n}\n");
    // Codex gives a server only a few variables of its own.
    const options = Object.entries(toolchain).flatMap(([name, value]) => ["--env", `${name}=${value}`]);
    const script = [
      { tool: "search", args: { text: "1 + 1", path: "src" } },
      { tool: "read", args: { path: join(folder, "src/lib.rs") } },
      { tool: "test", args: { name: "adds" } },
      { tool: "edit", args: { path: "src/lib.rs", old: "4711", new: "2" } },
      { tool: "test", args: { name: "adds" } },
      { tool: "read", args: { path: "../secret" } },
    ];
    const steps = await drive(host, script, { name: "project", program: [program("project")], options, folder });
    const expected = ["src/lib.rs:3:", "fnadds()", "right:4711", "Edited", "1passed", `allowed:${folder}`];
    steps.forEach(({ result }, step) => assert.ok(result.includes(expected[step]), `${expected[step]} is not in ${result}`));
  });
}
