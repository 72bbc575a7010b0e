// What three replicas share through Redis.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { connect } from "node:net";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema, ResourceUpdatedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

import { startCluster, startRedis, until } from "./cluster.js";
import { identity, post, start } from "./support.js";

const resultOf = async (response) => (await (await response).json()).result;

test("three replicas admit one rate limit between them", async (t) => {
  const { url } = await startCluster(t, { CALLS_AN_HOUR: "50" });
  const results = await Promise.all(Array.from({ length: 150 }, () => resultOf(post(url, "touch"))));
  assert.equal(results.filter(({ isError }) => !isError).length, 50);
});

test("plain calls go on while Redis is stopped or gone, and writes once it is back", async (t) => {
  const { url, redis, ledger } = await startCluster(t, { CALLS_AN_HOUR: "1000000" });
  const write = (name) => resultOf(post(url, "write", { name, pause_ms: 0, idempotency_key: name }));
  for (const [name, fail, mend] of [
    ["stopped", () => redis.child.kill("SIGSTOP"), () => redis.child.kill("SIGCONT")],
    ["gone", () => redis.kill(), () => redis.start()],
  ]) {
    await fail();
    const { code, retryable } = (await write(name)).structuredContent.error;
    assert.deepEqual([code, retryable], ["upstream", true]);
    assert.equal((await resultOf(post(url, "touch"))).isError, undefined);
    await mend();
    await until(async () => !(await write(name)).isError);
  }
  assert.deepEqual((await ledger()).map((line) => line.split(" ")[0]), ["stopped:debit", "stopped", "gone:debit", "gone"]);
});

/** The TypeScript SDK 1.x. It agrees to each question with an even number. */
async function olderClient(t, url, fetch) {
  const client = new Client(identity, { capabilities: { elicitation: {} } });
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => ({ action: "accept", content: { yes: params.message % 2 === 0 } }));
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { fetch }));
  t.after(() => client.close());
  return client;
}

test("a listener on one replica hears a change that is made on another", async (t) => {
  const { replicas } = await startCluster(t);
  const client = await olderClient(t, replicas[0].url);
  const heard = [];
  client.setNotificationHandler(ResourceUpdatedNotificationSchema, ({ params }) => heard.push(params.uri));
  await client.subscribeResource({ uri: "replica://page" });
  await until(async () => (await post(replicas[1].url, "touch")).ok && heard.length > 0);
  assert.equal(heard[0], "replica://page");
});

test("200 confirmations end rightly across replicas, and the session outlives them all", async (t) => {
  const { url, restart, ledger } = await startCluster(t);
  const [asker, answerer] = [new Map(), new Map()];
  let initialized = 0;
  const watched = async (target, options) => {
    const message = JSON.parse(options.body ?? "{}");
    const response = await fetch(target, options);
    const replica = response.headers.get("x-replica");
    if (message.method === "initialize") initialized++;
    if (message.result) answerer.set(message.id, replica);
    if (message.method === "tools/call") response.clone().text().then((text) => asker.set(text.match(/"id":"(\w+)"/)[1], replica));
    return response;
  };
  const client = await olderClient(t, url, watched);
  const confirm = async (n) => (await client.callTool({ name: "confirm", arguments: { name: String(n) } })).content[0].text;
  const results = [];
  await Promise.all(Array.from({ length: 20 }, async (_, lane) => {
    for (let n = lane; n < 200; n += 20) results[n] = await confirm(n);
  }));
  assert.deepEqual(results.filter((_, n) => n % 2), Array.from({ length: 100 }, (_, half) => `${2 * half + 1} kept`));
  assert.deepEqual(results.filter((_, n) => n % 2 === 0).sort(), (await ledger()).sort());
  const elsewhere = [...asker].filter(([id, replica]) => answerer.get(id) !== replica).length;
  t.diagnostic(`${elsewhere} answers landed on another replica`);
  assert.ok(elsewhere >= 50);

  await Promise.all([0, 1, 2].map((index) => restart(index, "SIGKILL")));
  await until(() => client.ping());
  assert.match(await confirm(200), /^200 [\da-f]+$/);
  assert.equal(initialized, 1);
});

test("100,000 sessions leave the server's memory and the store as they were", async (t) => {
  const { redis, replicas: [{ url, child }] } = await startCluster(t);
  const { hostname, port } = new URL(url);
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params: { capabilities: { elicitation: {} } } });
  const one = `POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
  const initialize = async (count) => {
    const replies = Buffer.concat(await connect(port, hostname).end(one.repeat(count)).toArray()).toString();
    assert.equal(new Set(replies.match(/Mcp-Session-Id: \S+/g)).size, count);
    return Number((await readFile(`/proc/${child.pid}/status`, "utf8")).match(/RssAnon:\s+(\d+)/)[1]);
  };
  const [before, after] = [await initialize(1000), await initialize(100_000)];
  t.diagnostic(`${before} KiB before, ${after} after`);
  // Three bytes for each session would be more.
  assert.ok(after - before < 256);
  assert.equal(redis.ask("KEYS", "*"), "litemcp:replica:secret:");
});

test("the notes example keeps its keys in Redis when it is given a URL", async (t) => {
  const redis = await startRedis(t);
  const { url } = await start(t, "notes", { args: [":memory:"], env: { NOTES_REDIS_URL: redis.url } });
  const create = () => resultOf(post(url, "create_note", { title: "Tea", body: "", idempotency_key: "k" }));
  assert.deepEqual([(await create()).structuredContent.id, (await create()).structuredContent.id], [1, 1]);
  assert.match(redis.ask("KEYS", "*"), /^litemcp:notes:call:\w+$/);
});
