// The Redis store, on Redis and on Valkey.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { PASSWORD, startRedis, until } from "./cluster.js";
import { freeAddress, post, program, start, temporaryFolder } from "./support.js";

const run = (args, env = {}) => spawnSync(program("replica"), args, { env: { ...process.env, ...env }, encoding: "utf8", timeout: 20_000 });
const check = (url, env) => run(["check", url], env);
const resultOf = async (response) => (await (await response).json()).result;
const serve = (t, url, env) => start(t, "replica", { args: [url, "/dev/null"], env });

function assertRefused({ status, stderr }, cause) {
  assert.equal(status, 1, stderr);
  assert.match(stderr, cause);
  assert.doesNotMatch(stderr, /p(@|%40)ss/);
}

for (const server of ["redis-server", "valkey-server"]) {
  const startStore = (t, ...settings) => startRedis(t, settings, server);

  test(`${server} passes the store check, with a password and over TLS`, async (t) => {
    const [folder, address] = await Promise.all([temporaryFolder(t), freeAddress()]);
    const [key, certificate, port] = [join(folder, "key.pem"), join(folder, "certificate.pem"), address.split(":")[1]];
    const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"];
    execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate, ...subject], { stdio: "ignore" });
    const redis = await startStore(t, "--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no");
    const secure = `rediss://:${encodeURIComponent(PASSWORD)}@${address}`;
    for (const { status, stderr } of [check(redis.url), check(secure, { SSL_CERT_FILE: certificate })]) assert.equal(status, 0, stderr);

    assertRefused(check(secure), /certificate/);
    assertRefused(check(redis.url.replace("word", "wordy")), /cannot use Redis at 127.*WRONGPASS/);
    assertRefused(check(redis.url.replace(/\d+$/, (await freeAddress()).split(":")[1])), /refused/);
    assertRefused(check(redis.url.replace("redis://", "http://")), /must be like/);
  });

  test(`${server} is refused for retry-safe tools by the setting that lets it forget`, async (t) => {
    const redis = await startStore(t);
    for (const [name, wrong, right] of [["appendonly", "no", "yes"], ["appendfsync", "everysec", "always"], ["maxmemory-policy", "allkeys-lru", "noeviction"]]) {
      redis.ask("CONFIG", "SET", name, wrong);
      assertRefused(run(["127.0.0.1:0", redis.url, "/dev/null"]), new RegExp(`set \`${name} ${right}\` in Redis`));
      await serve(t, redis.url, { ALLOW_DATA_LOSS: "1" });
      redis.ask("CONFIG", "SET", name, right);
    }
  });

  test(`${server} is refused as a cluster and as a read-only replica, and is then not ready`, async (t) => {
    const cluster = await startStore(t, "--cluster-enabled", "yes", "--cluster-port", (await freeAddress()).split(":")[1]);
    assertRefused(check(cluster.url), /Cluster mode/);

    const redis = await startStore(t);
    const ready = new URL("/ready", (await serve(t, redis.url)).url);
    assert.equal((await fetch(ready)).status, 200);
    redis.ask("REPLICAOF", ...(await freeAddress()).split(":"));
    assert.equal((await fetch(ready)).status, 503);
    assertRefused(check(redis.url), /read only|ReadOnly/i);
  });

  test(`${server} needs only the keys and channels of litemcp`, async (t) => {
    const redis = await startStore(t);
    const as = (user, ...rules) => {
      redis.ask("ACL", "SETUSER", user, "on", ">word", "+@all", "-@dangerous", "~litemcp:*", "resetchannels", ...rules);
      return redis.url.replace(/\/\/.*@/, `//${user}:word@`);
    };
    const { status, stderr } = check(as("limited", "&litemcp:*"));
    assert.equal(status, 0, stderr);
    assertRefused(check(as("deaf")), /needs the channels `&litemcp:\*`/);
  });

  test(`${server} keeps the signals of its databases apart`, async (t) => {
    const redis = await startStore(t);
    const [zero, one] = await Promise.all([0, 1].map((database) => serve(t, `${redis.url}/${database}`)));
    const channels = redis.ask("PUBSUB", "CHANNELS").split("\n").sort();
    assert.deepEqual(channels, ["litemcp:replica:", "litemcp:replica:@1"]);
    for (const { url } of [zero, one]) assert.equal((await resultOf(post(url, "touch"))).isError, undefined);
  });

  test(`${server} keeps the result of a task that ends at maxmemory`, async (t) => {
    const redis = await startStore(t);
    const [here, there] = await Promise.all([0, 1].map(() => serve(t, redis.url)));
    const job = ({ url }, key) => resultOf(post(url, "job", { name: key, steps: 30, idempotency_key: key }));
    assert.equal((await job(here, "begun")).structuredContent.error.code, "timeout");
    redis.ask("CONFIG", "SET", "maxmemory", "1");
    assert.equal((await job(there, "new")).structuredContent.error.code, "rate_limited");
    await until(async () => (await job(there, "begun")).structuredContent?.error?.code !== "timeout");
    assert.match((await job(there, "begun")).content[0].text, /^begun [\da-f]+$/);
  });

  test(`${server} can be away for longer than a lease, and no healthy task is lost`, async (t) => {
    const redis = await startStore(t);
    const [here, there] = await Promise.all([0, 1].map(() => serve(t, redis.url)));
    const job = ({ url }, n) => resultOf(post(url, "job", { name: `job${n}`, steps: 60, idempotency_key: `${n}` }));
    const all = Array.from({ length: 60 }, (_, n) => n);
    await Promise.all(all.map((n) => job(here, n)));
    await redis.kill();
    await sleep(3000);
    const ends = Promise.all(all.map(async (n) => {
      await until(async () => !(await job(there, n)).structuredContent?.error?.retryable);
      return (await job(there, n)).content[0].text.split(" ")[0];
    }));
    await redis.start();
    assert.deepEqual(await ends, all.map((n) => `job${n}`));
  });
}
