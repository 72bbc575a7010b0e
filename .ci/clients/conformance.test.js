// The official conformance suite, through the built-in server and through the tower service.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";

import { start } from "./support.js";

/** The server asks the client, or keeps a subscription, over a session. There is none here. */
const NEED_A_SESSION = [
  "elicitation-sep1034-defaults",
  "elicitation-sep1330-enums",
  "resources-subscribe",
  "resources-unsubscribe",
  "tools-call-elicitation",
  "tools-call-sampling",
];

const ALSO_DEMANDED = ["json-schema-2020-12", "http-header-validation", "http-custom-header-server-validation"];

async function run(t, revision, env) {
  const { url } = await start(t, "conformance", { env });
  const suite = join(import.meta.dirname, "node_modules/.bin/conformance");
  const output = await new Promise((done) =>
    execFile(suite, ["server", "--url", url, "--requirements", revision], (_, stdout) => done(stdout)),
  );
  const unscored = [...output.matchAll(/^ {2}[✓✗] (\S+) \(/gmu)].map(([, name]) => name);
  return [...output.matchAll(/^[✓✗] (\S+): (\d+) passed, (\d+) failed/gmu)].map(([, name, passed, failed]) => ({
    name,
    passed: Number(passed),
    failed: Number(failed),
    required: !unscored.includes(name),
  }));
}

for (const [revision, required, expectedFailures] of [["2026-07-28", 37, []], ["2025-11-25", 30, NEED_A_SESSION]]) {
  test(`revision ${revision}`, async (t) => {
    const results = await run(t, revision, {});
    const scored = results.filter((scenario) => scenario.required);
    assert.equal(scored.length, required);
    assert.deepEqual(scored.filter(({ failed }) => failed > 0).map(({ name }) => name).sort(), expectedFailures);
    if (revision === "2026-07-28") {
      for (const name of ALSO_DEMANDED) {
        const { passed, failed } = results.find((scenario) => scenario.name === name);
        assert.ok(passed > 0 && failed === 0, name);
      }
    }
    assert.deepEqual(await run(t, revision, { THROUGH_TOWER: "1" }), results);
  });
}
