// `cargo litemcp` on a real server: edits within a conversation of each host, and the three kinds of package.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdir, mkdtemp, readFile, readdir, rm, symlink, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, before, test } from "node:test";
import { promisify } from "node:util";

import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { drive } from "./hosts/isolate.js";
import { HOSTS } from "./hosts/settings.js";
import { identity, program, root, temporaryFolder, toolchain } from "./support.js";

const folder = await mkdtemp(join(tmpdir(), "litemcp-"));
const [main, dist] = [join(folder, "src/main.rs"), join(folder, "dist")];
const builds = dirname(program("cargo-litemcp"));
const variables = { ...toolchain, PATH: `${builds}:${toolchain.PATH}`, CARGO_TARGET_DIR: dirname(builds) };
const run = async ([command, ...args], options) => (await promisify(execFile)(command, args, { cwd: folder, env: variables, ...options })).stdout;

const MANIFEST = `
[package]
name = "till"
version = "1.2.3"
edition = "2024"
description = "Tells what it was given."
repository = "https://github.com/example/shop/tree/main/till#readme"
[dependencies]
clap = { version = "4", features = ["derive", "env"] }
litemcp.path = "${root}/litemcp"
litemcp-cli.path = "${root}/extras/cli"
[profile.dev]
debug = false
strip = true`;

const source = (edition, more = "") => `
use litemcp::prelude::*;
#[derive(clap::Args)]
struct Settings {
    /// The shop's token
    #[arg(long, env = "TILL_TOKEN")]
    token: litemcp_cli::Secret,
    #[arg(long, default_value_t = 7)]
    limit: u32,
    folders: Vec<std::path::PathBuf>,
}
/// Tell the settings.
#[tool(read_only)]
fn tell(_step: Option<u8>, own: &Settings) -> String {
    format!("{} {} {} {}", ${edition}, own.token.expose(), own.limit, own.folders.len())
}
${more}
fn main() -> std::process::ExitCode {
    litemcp_cli::run_with(ServerBuilder::auto(), |builder, own: Settings| Ok(builder.state(own)))
}`;
const NEW_TOOL = `
/// A new tool.
#[tool]
fn greet() -> &'static str { "has greeted" }`;

before(async () => {
  await mkdir(dirname(main));
  await writeFile(join(folder, "Cargo.toml"), MANIFEST);
  await writeFile(join(folder, "Cargo.lock"), await readFile(join(root, "Cargo.lock")));
  await writeFile(main, source('"first"'));
  await run(["cargo", "build", "--quiet"]);
  await run(["cargo", "litemcp", "package", "--out", dist, "--binary", program("till")], { env: { ...variables, TILL_TOKEN: "private" } });
});
after(() => rm(folder, { recursive: true, force: true }));

for (const host of Object.keys(HOSTS)) {
  test(`${host} calls each edit within one conversation`, async () => {
    await writeFile(main, source('"first"'));
    // Gemini CLI stops a model that makes the same call five times.
    let calls = 0;
    const tell = (text) => ({ tool: "tell", args: { _step: ++calls }, save: text && { [main]: text } });
    const script = [tell(), tell(source('"second"')), tell(source("third")), tell(source('"fourth"', NEW_TOOL)), tell()];
    const expected = ["firstsesame", "secondsesame", "cannotfindvalue`third`", "fourthsesame", "fourthsesame", "hasgreeted"];
    if (host !== "Codex") script.push({ tool: "greet", args: {} });
    const installed = ["cargo", "run", "--quiet", "--", "--token", "sesame"];
    const steps = await drive(host, script, { name: "till", program: installed, options: ["--dev"], folder, variables });
    steps.forEach(({ result }, step) => assert.ok(result.includes(expected[step]), `${expected[step]} is not in ${result}`));
  });
}

test("a project's entry for `dev` has no path of this machine", async () => {
  const entry = await run(["cargo", "run", "--quiet", "--", "install", "claude-code", "--dev", "--project", "--print"], { env: { ...variables, TILL_TOKEN: "sesame" } });
  const { command, args } = JSON.parse(entry).mcpServers.till;
  assert.deepEqual([command, ...args.slice(0, 3)], ["cargo-litemcp", "dev", "--manifest-path", "Cargo.toml"]);
});

/** An environment with an empty home folder, and only these programs. */
async function withoutRust(t, programs) {
  const home = await temporaryFolder(t);
  for (const name of [...programs, "sh"]) await symlink((await run(["sh", "-c", `command -v ${name}`])).trim(), join(home, name));
  return { HOME: home, PATH: home, TILL_TOKEN: "sesame" };
}

async function tell(t, [command, ...args], env) {
  const client = new Client(identity);
  await client.connect(new StdioClientTransport({ command, args, env, cwd: env.HOME }));
  t.after(() => client.close());
  return { text: (await client.callTool({ name: "tell" })).content[0].text, tools: (await client.listTools()).tools };
}

const listed = async () => JSON.parse(await readFile(join(dist, "server.json")));
const registered = async (command, env) =>
  JSON.parse(await run([...command, "install", "opencode", "--print"], { env, cwd: env.HOME })).mcp.till.command;

test("the bundle is valid, and runs with what its form was given", async (t) => {
  const [{ identifier, fileSha256 }] = (await listed()).packages;
  const [bundle, extensionPath] = [join(dist, identifier.split("/v1.2.3/")[1]), await temporaryFolder(t)];
  assert.equal(createHash("sha256").update(await readFile(bundle)).digest("hex"), fileSha256);
  await run(["mcpb", "unpack", bundle, extensionPath]);
  await run(["mcpb", "validate", join(extensionPath, "manifest.json")]);
  const manifest = JSON.parse(await readFile(join(extensionPath, "manifest.json")));
  assert.deepEqual([manifest.user_config.token.sensitive, manifest.user_config.token.required, manifest.tools[0].name], [true, true, "tell"]);
  for (const [given, expected] of [[{}, "7 0"], [{ limit: 3, folders: ["/a", "/b"], read_only: true }, "3 2"]]) {
    const userConfig = { token: "typed", ...given };
    const { command, args, env } = await getMcpConfigForManifest({ manifest, extensionPath, userConfig, systemDirs: {}, pathSeparator: "/" });
    assert.equal((await tell(t, [command, ...args], { ...env, HOME: extensionPath, PATH: "" })).text, `first typed ${expected}`);
  }
});

/** An npm registry that has only our packages. */
async function startRegistry(t) {
  const packages = new Map();
  const server = createServer((request, response) => {
    const found = packages.get(request.url.slice(1));
    response.writeHead(found ? 200 : 404).end(found);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  for (const file of (await readdir(dist)).filter((name) => name.endsWith(".tgz"))) {
    const own = JSON.parse(await run(["tar", "-xzOf", join(dist, file), "package/package.json"]));
    assert.equal(own.scripts, undefined);
    const versions = { [own.version]: { ...own, dist: { tarball: `${url}/${file}` } } };
    packages.set(own.name, JSON.stringify({ name: own.name, "dist-tags": { latest: own.version }, versions }));
    packages.set(file, await readFile(join(dist, file)));
  }
  return url;
}

test("npx runs it, passes signals and the status through, and is what `install` registers", async (t) => {
  const env = { ...(await withoutRust(t, ["node", "npx"])), npm_config_registry: await startRegistry(t), npm_config_audit: "false" };
  const npx = ["npx", "-y", "till"];
  assert.equal((await tell(t, npx, env)).text, "first sesame 7 0");
  assert.deepEqual(await registered(npx, env), [...npx, "stdio"]);
  await assert.rejects(run([...npx, "call", "nothing"], { env, cwd: env.HOME }), { code: 2 });

  const [cached] = await readdir(join(env.HOME, ".npm/_npx"));
  // The server ends cleanly on SIGTERM, and does not catch SIGHUP.
  for (const [signal, end] of [["SIGTERM", [0, null]], ["SIGHUP", [null, "SIGHUP"]]]) {
    const launcher = spawn(join(env.HOME, ".npm/_npx", cached, "node_modules/.bin/till"), ["http", "0"], { env, stdio: ["ignore", "pipe", "inherit"] });
    await once(launcher.stdout, "data");
    launcher.kill(signal);
    assert.deepEqual(await once(launcher, "close"), end);
  }
});

test("uvx runs it, and is what `install` registers", async (t) => {
  const environment = join(import.meta.dirname, ".venv/bin");
  const env = { ...(await withoutRust(t, [])), UV_FIND_LINKS: dist, UV_OFFLINE: "1", UV_PYTHON: join(environment, "python") };
  const uvx = [join(environment, "uvx"), "till"];
  assert.equal((await tell(t, uvx, env)).text, "first sesame 7 0");
  assert.deepEqual(await registered(uvx, env), ["uvx", "till", "stdio"]);
});

test("server.json has each package with its settings, and nothing of this machine", async () => {
  const server = await listed();
  assert.deepEqual(server.repository, { url: "https://github.com/example/shop", source: "github", subfolder: "till" });
  assert.deepEqual(server.packages.map(({ registryType }) => registryType), ["mcpb", "npm", "pypi"]);
  for (const { environmentVariables, packageArguments, fileSha256 } of server.packages.slice(1)) {
    assert.equal(fileSha256, undefined);
    assert.deepEqual([environmentVariables[0].name, environmentVariables[0].isSecret, packageArguments[0].name], ["TILL_TOKEN", true, "--limit"]);
  }
  assert.doesNotMatch(JSON.stringify(server), new RegExp(`private|${tmpdir()}`));
});

test("the workflow of the manual passes actionlint", () => run(["actionlint", join(root, "docs/release.yml")]));
