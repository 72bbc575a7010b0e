// Redis, nginx, and replicas behind them, for as long as a test lasts.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { request } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { freeAddress, root, start, temporaryFolder } from "./support.js";

export async function until(condition) {
  while (!(await condition().catch(() => false))) await sleep(20);
}

/** On a connection of its own: nginx closes the idle ones of its clients when it reloads. */
export function send(url, body) {
  return new Promise((done, fail) => {
    const sent = request(url, { method: body ? "POST" : "GET", agent: false }, async (response) => {
      const body = Buffer.concat(await response.toArray()).toString();
      done({ status: response.statusCode, replica: response.headers["x-replica"], body });
    });
    sent.on("error", fail).end(body);
  });
}

/** With the configuration that the manual gives. `reload(address)` marks that replica as down. */
export async function startNginx(t, addresses) {
  const [front, folder] = await Promise.all([freeAddress(), temporaryFolder(t)]);
  const manual = await readFile(join(root, "docs/nginx.conf"), "utf8");
  const site = manual.replace(/127\.0\.0\.1:808(\d)/g, (_, index) => [front, ...addresses][index]);
  let generation = 0;
  const configure = (down) => {
    const marked = site.replace(`server ${down} `, `server ${down} down `);
    const probe = `location /generation { return 200 ${++generation}; } location / {`;
    const http = `access_log off; client_body_temp_path .; proxy_temp_path .; ${marked.replace("location / {", probe)}`;
    return writeFile(join(folder, "nginx.conf"), `daemon off; pid nginx.pid; events { worker_connections 1000; } http { ${http} }`);
  };
  const isLoaded = async () => (await send(`http://${front}/generation`)).body === String(generation);
  await configure();
  const nginx = spawn("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "error.log"], { stdio: "inherit" });
  t.after(() => nginx.kill());
  await until(isLoaded);

  const reload = async (down) => {
    await configure(down);
    nginx.kill("SIGHUP");
    await until(isLoaded);
  };
  return { url: `http://${front}/mcp`, reload };
}

export const PASSWORD = "p@ss/word";

/** It writes each change to its append-only file before it answers. */
export async function startRedis(t, more = [], server = "redis-server") {
  const [address, folder] = await Promise.all([freeAddress(), temporaryFolder(t)]);
  const port = address.split(":")[1];
  const settings = ["--bind", "127.0.0.1", "--port", port, "--dir", folder, "--requirepass", PASSWORD, "--save", ""];
  const env = { ...process.env, REDISCLI_AUTH: PASSWORD };
  const ask = (...command) => spawnSync("redis-cli", ["-p", port, ...command], { env, encoding: "utf8" }).stdout.trim();
  const redis = {
    url: `redis://:${encodeURIComponent(PASSWORD)}@${address}`,
    ask,
    async start() {
      this.child = spawn(server, [...settings, "--appendonly", "yes", "--appendfsync", "always", ...more], { stdio: "ignore" });
      await until(async () => ask("PING") === "PONG");
    },
    async kill() {
      this.child.kill("SIGKILL");
      await once(this.child, "exit");
    },
  };
  t.after(() => redis.child.kill("SIGKILL"));
  await redis.start();
  return redis;
}

/** Three of the probe `replica` on one Redis, behind nginx. */
export async function startCluster(t, env = {}) {
  const [redis, folder, ...addresses] = await Promise.all([startRedis(t), temporaryFolder(t), ...[1, 2, 3].map(freeAddress)]);
  const file = join(folder, "ledger");
  const launch = (address) => start(t, "replica", { address, args: [redis.url, file], env });
  const [replicas, { url }] = await Promise.all([Promise.all(addresses.map(launch)), startNginx(t, addresses)]);
  const restart = async (index, signal, pause = 0) => {
    replicas[index].child.kill(signal);
    await replicas[index].exited;
    await sleep(pause);
    replicas[index] = await launch(addresses[index]);
  };
  const ledger = async () => (await readFile(file, "utf8")).split("\n").filter(Boolean);
  return { url, redis, replicas, restart, ledger };
}
