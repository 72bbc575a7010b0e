#!/usr/bin/env node
// Starts the program for this system, and stands in for it: signals and the exit status pass through.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");

const PROGRAMS = __PROGRAMS__;
const system = `${process.platform}-${process.arch}`;

function fail(reason) {
  console.error(`error: ${reason}`);
  process.exit(1);
}

function locate() {
  if (!PROGRAMS[system]) fail(`there is no build for ${system}, only for ${Object.keys(PROGRAMS).join(", ")}`);
  try {
    return require.resolve(PROGRAMS[system]);
  } catch {
    fail(`${PROGRAMS[system]} is not installed; npm leaves it out with --omit=optional, or if it needs another C library`);
  }
}

const child = spawn(locate(), process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(error.message));
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  // A terminal sends Ctrl-C to the child too, and a second one would cut its shutdown short.
  const isShared = signal === "SIGINT" && require("node:tty").isatty(0);
  process.on(signal, () => isShared || child.kill(signal));
}
child.on("exit", (status, signal) => {
  process.exitCode = status ?? 128 + constants.signals[signal];
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
});
