// Starts the examples, and speaks to them.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

export const root = resolve(import.meta.dirname, "../..");
export const identity = { name: "litemcp-tests", version: "1.0.0" };
export const latest = { versionNegotiation: { mode: "auto" } };

export const program = (example) => join(process.env.CARGO_TARGET_DIR ?? join(root, "target"), "debug", example);

/** What finds Rust from another home folder. */
export const toolchain = {
  CARGO_HOME: process.env.CARGO_HOME ?? join(homedir(), ".cargo"),
  RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
  PATH: process.env.PATH,
};

/** Runs a built example until the test ends. */
export async function start(test, example, { address = "127.0.0.1:0", args = [], env = {} } = {}) {
  const words = example === "notes" ? ["--database", ...args, "http", address] : [address, ...args];
  const child = spawn(program(example), words, {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  test.after(() => child.kill("SIGKILL"));
  const exited = once(child, "exit");
  const early = exited.then(([code]) => Promise.reject(new Error(`${example} exited with ${code}`)));
  const [url] = await Promise.race([once(createInterface(child.stdout), "line"), early]);
  return { url, child, exited };
}

export async function freeAddress() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((done) => server.close(done));
  return `127.0.0.1:${port}`;
}

export async function temporaryFolder(test) {
  const folder = await mkdtemp(join(tmpdir(), "litemcp-"));
  test.after(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

/** The official client, version 2. */
export async function connect(test, url, options = {}, transport = {}) {
  const client = new Client(identity, options);
  await client.connect(new StreamableHTTPClientTransport(new URL(url), transport));
  test.after(() => client.close());
  return client;
}

/** Answers the two questions of `test_input_required_result_multi_round`. */
export async function answerTwoQuestions(test, url, transport) {
  const client = await connect(test, url, { ...latest, capabilities: { elicitation: { form: {} } } }, transport);
  client.setRequestHandler("elicitation/create", ({ params }) => ({
    action: "accept",
    content: "name" in params.requestedSchema.properties ? { name: "Tester" } : { color: "teal" },
  }));
  const result = await client.callTool({ name: "test_input_required_result_multi_round" });
  return result.content[0].text;
}

/** One call with no client in between. */
export function post(url, name, args = {}, { headers = {}, meta = {}, signal } = {}) {
  const params = { name, arguments: args, _meta: meta };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  return fetch(url, { method: "POST", headers: { "content-type": "application/json", ...headers }, body, signal });
}

/** Gives the same run of whole numbers below `bound` for the same seed. */
export function seeded(seed) {
  let state = seed;
  return (bound) => {
    state = (state * 48271) % 2147483647;
    return Math.floor(state / 7) % bound;
  };
}
