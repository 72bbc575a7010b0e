// The skill of the notes example, through the official client, which verifies each file.

import assert from "node:assert/strict";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/client";
import { SkillsClient } from "@modelcontextprotocol/client/ext/skills";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { connect, identity, latest, program, start, temporaryFolder } from "./support.js";

const transports = {
  HTTP: async (t) => connect(t, (await start(t, "notes", { args: [":memory:"] })).url, latest),
  async stdio(t) {
    const client = new Client(identity, latest);
    await client.connect(new StdioClientTransport({ command: program("notes"), args: ["--database", ":memory:"] }));
    t.after(() => client.close());
    return client;
  },
};

for (const [name, open] of Object.entries(transports)) {
  test(`a skill is listed, read and verified over ${name}`, async (t) => {
    const skills = new SkillsClient(await open(t));
    const { skills: [skill], invalid } = await skills.list();
    assert.deepEqual([skill.frontmatter.name, invalid], ["tidy-notes", []]);
    assert.deepEqual((await skills.get(skill.uri)).skill, skill);

    const [main, layout] = [await skills.read(skill), await skills.read(skill, "references/layout.md")];
    assert.ok(main.verified && layout.verified);
    assert.match(layout.text, /^# The layout/);

    const forged = { ...skill, resources: skill.resources.map((file) => ({ ...file, digest: `sha256:${"0".repeat(64)}` })) };
    await assert.rejects(skills.read(forged), { reason: "digest" });
    await assert.rejects(skills.get("skill://other/SKILL.md"), { code: -32602 });
  });
}

test("skills in any YAML are listed, read and verified, and one that is not allowed costs no other", async (t) => {
  const readable = [
    "metadata: {version: 1.0}",
    "metadata:\n  needs: {bins: [git]}\n  beta: true",
    "metadata:\ncompatibility:",
    "license: 'one\n  two'",
    'license: "one\\\n  two"',
    "tools: [a,\n  b]",
    "tools: {\n  a: b\n  }",
    "tools: [a: b]",
    "base: &base {a: b}\ncopy: *base\nmerged:\n  <<: *base",
    "tagged: !!str 5",
    "? key\n: value",
    "1: one\ntrue: two",
    "text: |2\n    deep",
    "numbers: [007, 1_000, 0x1f, 0b1, +1, .5, 1e3, 12345678901234567890]",
    "words: [True, NULL, ~, yes, 1.2.3, 2027-01-02]",
  ];
  const folder = await temporaryFolder(t);
  for (const [index, fields] of [...readable, "compatibility: [git]", "metadata: none"].entries()) {
    await mkdir(join(folder, `s${index}`));
    await writeFile(join(folder, `s${index}/SKILL.md`), `---\nname: s${index}\ndescription: About it.\n${fields}\n---\nBody`);
  }
  const client = new Client(identity, latest);
  await client.connect(new StdioClientTransport({ command: program("workshop"), env: { WORKSHOP: "skills" }, cwd: folder }));
  t.after(() => client.close());

  const reader = new SkillsClient(client);
  const { skills } = await reader.list();
  assert.equal(skills.length, readable.length);
  for (const skill of skills) assert.equal((await reader.read(skill)).body, "Body");
});
