// What the models of real hosts are sent, over HTTP.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";

import { drive } from "./hosts/isolate.js";
import { HOSTS } from "./hosts/settings.js";
import { root } from "./support.js";

const TICKET = {
  title: "T-42",
  priority: "high",
  contact: { kind: "phone", number: "555-0100", extension: 7 },
  labels: { floors: [2, 3] },
  refund: "19.90",
  due: "2026-07-28T09:30:00",
};
const SCRIPT = [
  { tool: "open_ticket", args: TICKET },
  { tool: "quota", args: {} },
  { tool: "handbook", args: {} },
  { tool: "close_all", args: {} },
  { tool: "reindex", args: {} },
  { tool: "reindex", args: {} },
  { tool: "board", args: {} },
  { tool: "order_chair", args: { idempotency_key: "1" } },
  { tool: "order_chair", args: { idempotency_key: "1" } },
  { tool: "rooms", args: {} },
];

for (const host of Object.keys(HOSTS)) {
  test(host, async () => {
    const [opened, quota, link, question, unfinished, finished, board, ordered, replayed, ...pages] = await drive(host, SCRIPT);
    const says = ({ result }, ...parts) => parts.forEach((part) => assert.ok(result.includes(part), `${part} is not in ${result}`));
    says(opened, '"title":"T-42"', '"number":"555-0100"', '"extension":7', '"floors":[2,3]', '"refund":"19.90"');
    assert.deepEqual(opened.added, host === "Gemini CLI" ? ["wait_for_previous"] : []);
    says(quota, "thequotaisusedup", '"code":"rate_limited"', '"retryAfterMs":4711');
    assert.equal(quota.result.split("theledgersaysso").length, 2, quota.result);
    says(unfinished, "(1of2:shelves).Callitagainwiththesamearguments", '"retryable":true');
    says(finished, "run1hasfinished");
    says(ordered, '"order":1');
    says(replayed, '"order":1', "Anewactionneedsanewkey");
    assert.doesNotMatch(ordered.result, /recordedoutcome/);
    says(board, '"open":12');
    assert.doesNotMatch(board.result, /drawnfortheview|doctype/);
    assert.doesNotMatch(board.offered, /redraw/);
    const rooms = pages.flatMap(({ result }) => [...result.matchAll(/"R(\d+)R"/g)].map(([, number]) => Number(number)));
    assert.ok(rooms.length === 10_000 && rooms.every((number, index) => number === index), `${rooms.length} rooms in ${pages.length} pages`);

    const yesIf = (holds) => (holds ? "yes" : "no");
    const cells = ["yes", "yes", yesIf(link.result.includes("desk://menu/")), yesIf(question.result.includes("theuserwasasked")), "yes", "yes"];
    if (cells[3] === "no") says(question, "nothingwasconfirmed");
    if (host === "Gemini CLI") says(link, "TheDeskHandbook");
    const readme = await readFile(join(root, "README.md"), "utf8");
    const { dependencies } = JSON.parse(await readFile(join(import.meta.dirname, "package.json"), "utf8"));
    const row = `| ${host} ${dependencies[HOSTS[host]().package]} | ${cells.join(" | ")} |`;
    assert.ok(readme.includes(row), `the README must have the row ${row}`);
  });
}
