// A host that can only start commands, through the official clients.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

import { Client as ClientOf2024 } from "sdk-1.10/client/index.js";
import { StdioClientTransport as StdioOf2024 } from "sdk-1.10/client/stdio.js";
import { StreamableHTTPClientTransport as HttpOf2024 } from "sdk-1.10/client/streamableHttp.js";

import { identity, latest, program, start } from "./support.js";

const asked = { capabilities: { elicitation: { form: {} } } };
const clients = {
  "version 1": () => [new OldClient(identity, asked), OldTransport, (params, options) => [params, undefined, options]],
  "version 2": () => [new Client(identity, asked), StdioClientTransport, (...both) => both],
  "version 2 in 2026-07-28": () => [new Client(identity, { ...latest, ...asked }), StdioClientTransport, (...both) => both],
};

for (const [name, make] of Object.entries(clients)) {
  test(`${name} lists, calls, answers, sees progress and cancels`, async (t) => {
    const [client, Transport, spread] = make();
    const transport = new Transport({ command: program("workshop"), stderr: "pipe" });
    client.setRequestHandler(client instanceof OldClient ? ElicitRequestSchema : "elicitation/create", () => ({ action: "accept", content: { name: "Tester" } }));
    await client.connect(transport);
    t.after(() => client.close());
    const call = (name, args, options) => client.callTool(...spread({ name, arguments: args }, options));

    assert.equal((await client.listTools()).tools[0].name, "add");
    assert.equal((await call("whoami", {})).content[0].text, "local");
    assert.equal((await call("greet", {})).content[0].text, "Hello, Tester.");
    assert.equal((await call("greet_later", {})).content[0].text, "Hello, Tester.");

    const [abort, seen] = [new AbortController(), []];
    const { promise: thirdStep, resolve } = Promise.withResolvers();
    const onprogress = ({ progress }) => seen.push(progress) === 3 && resolve();
    const endless = call("count", { to: 1e9 }, { onprogress, signal: abort.signal });
    await thirdStep;
    assert.deepEqual(seen.slice(0, 3), [1, 2, 3]);
    assert.deepEqual((await call("add", { a: 2, b: 3 })).structuredContent, { result: 5 });

    const stopped = once(transport.stderr, "data");
    abort.abort();
    await assert.rejects(endless);
    assert.match(String(await stopped), /stopped counting/);
  });
}

test("a client of 2024-11-05 connects and calls, on stdio and over HTTP", async (t) => {
  const { url } = await start(t, "workshop", { address: "http", args: ["0"], env: { WORKSHOP: "open" } });
  for (const transport of [new StdioOf2024({ command: program("workshop") }), new HttpOf2024(new URL(url))]) {
    const client = new ClientOf2024(identity);
    await client.connect(transport);
    t.after(() => client.close());
    assert.equal((await client.listTools()).tools[0].name, "add");
    assert.equal((await client.callTool({ name: "add", arguments: { a: 2, b: 3 } })).content[0].text, '{"result":5.0}');
  }
});

test("a result past the client's limit on a line costs only its own call", async (t) => {
  const client = new OldClient(identity);
  await client.connect(new OldTransport({ command: program("workshop"), env: { WORKSHOP: "trouble" }, stderr: "ignore" }));
  t.after(() => client.close());
  assert.match((await client.callTool({ name: "flood", arguments: { bytes: 11 << 20 } })).content[0].text, /ask for less/);
  assert.deepEqual((await client.callTool({ name: "add", arguments: { a: 2, b: 3 } })).structuredContent, { result: 5 });
});

for (const [version, folder] of [[1, ".venv-1"], [2, ".venv"]]) {
  test(`Python's version ${version} calls, answers, and is not upset by a tool that prints`, async () => {
    const [python, script] = [`${folder}/bin/python`, "python_stdio.py"].map((path) => join(import.meta.dirname, path));
    const { stdout } = await promisify(execFile)(python, [script, program("workshop")]);
    assert.deepEqual(JSON.parse(stdout), ["read 0 bytes", "Hello, Tester.", '{"result":5.0}']);
  });
}
