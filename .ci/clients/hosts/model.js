// A scripted model, in the four dialects that the hosts speak. It makes each call of a script in turn.

import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

function* objectsIn(value) {
  if (typeof value !== "object" || value === null) return;
  if (!Array.isArray(value)) yield value;
  for (const inner of Object.values(value)) yield* objectsIn(inner);
}

const isToolResult = (object) =>
  ["tool_result", "function_call_output"].includes(object.type) || object.role === "tool" || "functionResponse" in object;

/** Like a real model, it fills in each argument that the host has added, and sends a task's id or a cursor when it is told to. */
function callOf(request, server, { tool, args }, lastResult = "") {
  const id = lastResult.match(/resume_task\W+(\w{64})/)?.[1];
  if (id) args = { ...args, resume_task: id };
  const cursor = lastResult.match(/next_cursor\W+([\w.]+)/)?.[1];
  if (cursor) args = { ...args, cursor };
  const offered = [...objectsIn(request.tools)];
  const namespaceOf = (declaration) => offered.find(({ type, tools }) => type === "namespace" && tools.includes(declaration))?.name;
  // A host has tools of its own, such as `read`.
  const declaration = offered.find((one) => one.name?.endsWith?.(tool) && `${namespaceOf(one)}${one.name}`.includes(server));
  if (!declaration) return undefined;
  const namespace = namespaceOf(declaration);
  const { properties = {} } = objectsIn(declaration).find((object) => "properties" in object) ?? {};
  const added = Object.keys(properties).filter((name) => !(name in args) && !["resume_task", "cursor"].includes(name));
  const samples = added.map((name) => [name, /boolean/i.test(properties[name].type) ? true : "added"]);
  return { namespace, name: declaration.name, added, args: { ...args, ...Object.fromEntries(samples) } };
}

/** By a part of the path: the events that make `call`, or that end the turn if there is none. */
const DIALECTS = {
  "/messages": (call, id) => [
    { type: "message_start", message: { id, type: "message", role: "assistant", model: "m", content: [], usage: { input_tokens: 1, output_tokens: 1 } } },
    { type: "content_block_start", index: 0, content_block: call ? { type: "tool_use", id: `toolu_${id}`, name: call.name, input: {} } : { type: "text", text: "" } },
    { type: "content_block_delta", index: 0, delta: call ? { type: "input_json_delta", partial_json: JSON.stringify(call.args) } : { type: "text_delta", text: "Finished." } },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage: { output_tokens: 1 } },
    { type: "message_stop" },
  ],
  "/responses": (call, id) => [
    { type: "response.created", response: { id } },
    {
      type: "response.output_item.done",
      item: call
        ? { type: "function_call", call_id: id, namespace: call.namespace, name: call.name, arguments: JSON.stringify(call.args) }
        : { type: "message", id, role: "assistant", content: [{ type: "output_text", text: "Finished." }] },
    },
    { type: "response.completed", response: { id } },
  ],
  "/completions": (call, id) => {
    const made = call && { index: 0, id, type: "function", function: { name: call.name, arguments: JSON.stringify(call.args) } };
    const choices = [{ delta: call ? { tool_calls: [made] } : { content: "Finished." } }, { delta: {}, finish_reason: call ? "tool_calls" : "stop" }];
    return choices.map((choice) => ({ id, choices: [{ index: 0, ...choice }] }));
  },
  "enerateContent": (call) => {
    const part = call ? { functionCall: { name: call.name, args: call.args } } : { text: "Finished." };
    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
  },
};

/** A call is made again for as long as it gives a cursor. Before it, the model saves the files in its `save`. `steps[n]` gets the tools `offered` for call `n`, the names that the host `added` to it, and the `result` that the model was sent. */
export async function startModel(script, name) {
  const steps = script.map(() => ({}));
  let served = 0;
  const server = createServer(async (request, response) => {
    const dialect = Object.keys(DIALECTS).find((part) => request.url.includes(part));
    if (!dialect || request.method !== "POST" || request.url.includes("count")) return response.writeHead(404).end();
    const body = await json(request);
    const results = [...objectsIn(body)].filter(isToolResult);
    // A host may shorten old results, so the first sight counts.
    results.forEach((result, index) => (steps[index].result ??= JSON.stringify(result)));
    const last = steps[results.length - 1]?.result;
    const next = script[steps.slice(0, results.length).filter(({ result }) => !result.includes("next_cursor")).length];
    const call = next && callOf(body, name, next, last);
    for (const [file, text] of Object.entries((call && next.save) ?? {})) await writeFile(file, text);
    if (call) steps[results.length] = { added: call.added, offered: [...objectsIn(body.tools)].map(({ name }) => name).join() };

    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of DIALECTS[dialect](call, `id${++served}`)) {
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, steps };
}
