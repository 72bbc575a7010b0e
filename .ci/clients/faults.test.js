// Writes and tasks through nginx, while replicas are killed or paused and Redis restarts. Each write is a
// transaction, and two tenants send the same keys and arguments.
//
// `FAULT_RUN=full` sends 10,000 writes and 200 tasks, and `FAULT_SEED` chooses another order.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { startCluster, until } from "./cluster.js";
import { seeded } from "./support.js";

const [WRITES, TASKS] = process.env.FAULT_RUN === "full" ? [10_000, 200] : [600, 24];
const LANES = 12;
const TENANTS = ["acme", "globex"];
const LEASE_MS = 2000;
const _meta = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": { extensions: { "io.modelcontextprotocol/tasks": {} } },
};

/** Sends it until the answer is one that a client may rely on. */
async function insist(url, tenant, method, params) {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { ...params, _meta } });
  for (;; await sleep(50)) {
    const { result, error } = await fetch(url, { method: "POST", headers: { "x-tenant": tenant }, body }).then((response) => response.json()).catch(() => ({}));
    assert.ok(!error || error.data?.error?.retryable, JSON.stringify(error));
    if (result && !result.structuredContent?.error?.retryable) return result;
  }
}

const textOf = ({ result, error }) => error?.message ?? result.content[0].text;
const isUnknown = (text) => text.includes("outcome is unknown");

test("no write happens twice, no acknowledged result changes, and every task ends", async (t) => {
  const { url, redis, replicas, restart, ledger } = await startCluster(t);
  const random = seeded(Number(process.env.FAULT_SEED ?? 17));
  const inBothTenants = (count, make) => Array.from({ length: count / 2 }, (_, n) => make(n)).flatMap((one) => TENANTS.map((tenant) => ({ ...one, tenant, told: new Set() })));
  const writes = inBothTenants(WRITES, (n) => ({ name: `write${n}`, pause_ms: random(40), atOnce: 1 + random(3) }));
  const tasks = inBothTenants(TASKS, (n) => ({ tool: n % 2 ? "job" : "survey", name: `task${n}`, steps: 10 + random(40) }));

  const sendWrite = async ({ tenant, name, pause_ms, told }) => {
    const result = await insist(url, tenant, "tools/call", { name: "write", arguments: { name, pause_ms, idempotency_key: name } });
    told.add(textOf({ result }));
  };
  const getTask = ({ tenant, taskId }) => insist(url, tenant, "tasks/get", { taskId });
  const followTask = async (task, startAt = url) => {
    const { tenant, tool, name, steps } = task;
    const key = tool === "job" ? { idempotency_key: name } : {};
    task.taskId = (await insist(startAt, tenant, "tools/call", { name: tool, arguments: { name, steps, ...key } })).taskId;
    while ((task.end = await getTask(task)).status === "working") await sleep(250);
  };
  const inLanes = (send) => Promise.all(Array.from({ length: LANES }, async (_, lane) => {
    for (let n = lane; n < WRITES; n += LANES) await send(writes[n], n);
  }));

  const [followed, struck, counts] = [[], [], {}];
  const faults = [
    // Chance alone may find the replica idle, so it is given a job to die in.
    async function kill() {
      const [index, task] = [random(3), { tenant: TENANTS[0], tool: "job", name: `struck${struck.length}`, steps: 250 }];
      struck.push(task);
      followed.push(followTask(task, replicas[index].url));
      await until(async () => task.taskId && (await ledger()).some((line) => line.startsWith(`${task.tenant}/${task.name} `)));
      await restart(index, "SIGKILL", 100);
    },
    async function pause() {
      const { child } = replicas[random(3)];
      child.kill("SIGSTOP");
      await sleep(LEASE_MS * 1.5);
      child.kill("SIGCONT");
    },
    async function redisRestart() {
      await redis.kill();
      await sleep(random(1000));
      await redis.start();
    },
    async function shutdown() { await restart(random(3), "SIGTERM"); },
  ];
  let isSending = true;
  const chaos = (async () => {
    for (let turn = 0; isSending || turn < faults.length; turn++) {
      await sleep(300 + random(600));
      const fault = faults[turn % faults.length];
      await fault();
      counts[fault.name] = (counts[fault.name] ?? 0) + 1;
    }
  })();
  await inLanes((write, n) => {
    if (n % (WRITES / TASKS) === 0) followed.push(followTask(tasks[n / (WRITES / TASKS)]));
    return Promise.all(Array.from({ length: write.atOnce }, () => sendWrite(write)));
  }).then(() => inLanes(sendWrite)).finally(() => (isSending = false));
  await chaos;
  await Promise.all(followed);
  await inLanes(sendWrite);

  const lines = await ledger();
  const receipts = new Map(lines.map((line) => [line.split(" ")[0], line]));
  assert.equal(receipts.size, lines.length, "an act has happened twice");
  for (const { tenant, name, told } of writes) {
    const [debit, credit] = [`${name}:debit`, name].map((act) => receipts.get(`${tenant}/${act}`));
    assert.equal(!debit, !credit, `${debit ?? credit} is half of a transaction`);
    assert.equal(told.size, 1, [...told].join("\n"));
    assert.ok(told.has(credit) || isUnknown([...told][0]), [...told][0]);
  }
  for (const task of tasks) {
    const text = textOf(task.end);
    assert.deepEqual(await getTask(task), task.end);
    assert.ok(task.tool === "survey" ? text === task.name : text === receipts.get(`${task.tenant}/${task.name}`) || isUnknown(text), text);
  }
  const unknown = [writes.filter(({ told }) => isUnknown([...told][0])).length, tasks.filter(({ end }) => end.status === "failed").length];
  t.diagnostic(`${JSON.stringify(counts)}; the outcome of ${unknown[0]} of ${WRITES} writes and ${unknown[1]} of ${TASKS} tasks is unknown`);
  assert.deepEqual(new Set(struck.map(({ end }) => isUnknown(textOf(end)))), new Set([true]));
  assert.ok(unknown[0] < WRITES / 10);
});
