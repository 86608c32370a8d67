// What each model API demands of a chat, and the ways in which providers depart from them.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { it } from "node:test";

import { calls, checkShapes, chunk, events, KEY, Model, raw, sent, TYPES, useModel, whole } from "./support/model.mjs";
import { Sandbox, scenario, suite } from "./support/sandbox.mjs";
import { mock, mockWithTools, sdkServer } from "./support/servers.mjs";
import { assertHas, assertLacks } from "./support/text.mjs";

const ALLOW = { approvals: { actions: "allow" } };
const data = (value) => `data: ${JSON.stringify(value)}\n\n`;
const refuses = (message, more) => whole({ error: { type: "invalid_request_error", message, ...more } }, 400);

/** A model whose requests need not have the official shape. */
async function useImitation(box, t, type, replies, llm = {}) {
  const model = await Model.start(t, type, replies);
  box.configure({ llm: { ...model.llm, ...llm } });
  return model;
}

suite("the Responses API", () => {
  const reasoning = { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "whole" };
  const call = (name, more) => ({ type: "function_call", id: "fc_1", call_id: "call_1", name, arguments: "{}", ...more });
  const message = (text, more) => ({ type: "message", id: "msg_1", role: "assistant", status: "completed", content: [{ type: "output_text", text, annotations: [] }], ...more });
  const done = (...items) => items.map((item, output_index) => ({ type: "response.output_item.done", output_index, item }));
  const end = (status, more) => ({ type: `response.${status}`, response: { status, output: [], ...more } });
  const outOfTokens = end("incomplete", { incomplete_details: { reason: "max_output_tokens" } });

  scenario("stores nothing, gets its items back whole, and leaves optional parameters optional", async (box, t) => {
    const items = [reasoning, message("Looking.", { phase: "commentary" }), call("list_resources")];
    const begun = { type: "response.output_item.added", output_index: 0, item: { ...reasoning, encrypted_content: "half" } };
    const replies = [events(begun, ...done(...items), end("completed")), { reasoning: "hm", ...calls(["list_resources"]) }, "Done."];
    const model = await useModel(box, t, "responses", replies, {}, { llm: { max_tokens: 99 } });
    assert.equal(await box.text("ask go"), "Looking.\nDone.");
    const { body } = model.requests[2];
    assert.partialDeepStrictEqual(body, { store: false, include: ["reasoning.encrypted_content"], max_output_tokens: 99 });
    assertHas(body.instructions, "untrusted-content");
    assert.deepEqual(body.input.slice(1, 4), items);
    assert.deepEqual(body.input.slice(4).map(({ type }) => type), ["function_call_output", "reasoning", "function_call", "function_call_output"]);
    assert.deepEqual(body.tools.map(({ strict }) => strict), [false, false, false]);
  });

  scenario("is sent a tool's images, until the model refuses them", async (box, t) => {
    const replies = [calls(["s__image"]), refuses("This model does not support image inputs."), calls(["list_resources"]), "Done."];
    const model = await useModel(box, t, "responses", replies, { s: sdkServer("stateless") }, ALLOW);
    const { stdout, stderr } = await box.run("ask go --json");
    assertHas(stderr, "asking again without");
    assertLacks(stdout, "iVBOR");
    assert.match(model.results(1)[0][1].image_url, /^data:image\/png;base64,iVBOR/);
    assertHas(model.results(3)[0], "did not take the images");
  });

  scenario("leaves a history that it will take after an incomplete response", async (box, t) => {
    const cutCall = call("list_resources", { arguments: "", status: "incomplete" });
    const withoutContent = { ...reasoning, encrypted_content: null };
    const replies = [events(...done(reasoning), outOfTokens), events(...done(withoutContent, cutCall), outOfTokens), "Done."];
    const model = await useModel(box, t, "responses", replies);
    assertHas((await box.run("chat", { input: "one\ntwo\n" })).stderr, "ran out of tokens");
    assertHas(model.results(2)[0], "not run");
    assert.deepEqual(model.said(2).filter(({ id }) => id), []);
  });

  scenario("has its failures reported, or got over", async (box, t) => {
    const failed = (code) => events(...done(call("list_resources")), end("failed", { error: { code, message: `no, ${KEY}` } }));
    const busy = events({ type: "error", code: "rate_limit_exceeded", message: "busy" });
    const model = await useModel(box, t, "responses", [failed("server_error"), busy, failed("bio_policy"), events(...done(call("list_resources"))), refuses("Unsupported", { param: "store" })]);
    const { error, tool_calls } = await box.json("ask go", { status: 1 });
    assert.deepEqual([model.requests.length, tool_calls], [3, []]);
    assertHas(error.message, "no, ");
    assertLacks(error.message, KEY);
    assertHas((await box.error("ask go", 3)).message, "cut short");
    assertHas((await box.error("ask go", 1)).hint, "store: null");
  });

  scenario("is not asked for reasoning that the model cannot give", async (box, t) => {
    const model = await useModel(box, t, "responses", [refuses("Not supported with this model.", { param: "include" }), calls(["list_resources"]), "Done."]);
    assert.equal(await box.text("ask go"), "Done.");
    assert.deepEqual(model.requests.map(({ body }) => "include" in body), [true, false, false]);
  });

  scenario("is read from imitations that stream only the end, or only the pieces", async (box, t) => {
    const pieces = [
      { type: "response.output_item.added", item: call("list_resources", { arguments: "" }) },
      ...['{"offset"', ":1}"].map((delta) => ({ type: "response.function_call_arguments.delta", item_id: "fc_1", delta })),
    ];
    const model = await useModel(box, t, "responses", [events(...pieces, end("completed")), events(end("completed", { output: [message("Done.")] }))]);
    assert.equal(await box.text("ask go"), "Done.");
    assert.equal(model.said(1)[1].arguments, '{"offset":1}');
  });

  scenario("is reported, and not used, with Anthropic's type", async (box, t) => {
    await useModel(box, t, "anthropic", ["Done."], {}, { llm: { api: "responses" } });
    const { stdout, stderr } = await box.run("ask go");
    assertHas(stdout, "Done.");
    assertHas(stderr, "'api' is ignored");
  });

  scenario("is suggested when Chat Completions refuses tools", async (box, t) => {
    await useModel(box, t, "openai", [refuses("Function tools are not supported in /v1/chat/completions. Please use /v1/responses instead.")]);
    assertHas((await box.error("ask go", 1)).hint, "llm.api");
  });
});

suite("llm.body", () => {
  scenario("adds, replaces and removes members", async (box, t) => {
    const body = { reasoning: { effort: "${EFFORT}" }, temperature: 1, store: null, include: ["message.output_text.logprobs"] };
    const model = await useModel(box, t, "responses", ["Done."], {}, { llm: { temperature: 0, body } });
    await box.run("ask go", { env: { EFFORT: "low" } });
    const { reasoning, temperature, store, include } = model.requests[0].body;
    assert.deepEqual([reasoning, temperature, store, include], [{ effort: "low" }, 1, undefined, ["reasoning.encrypted_content", ...body.include]]);
    assert.partialDeepStrictEqual((await box.json("config")).llm, { api: "responses", body });
  });

  scenario("cannot replace the conversation, and slips are named", async (box) => {
    for (const [llm, cause] of [[{ body: { tools: [] } }, "'tools'"], [{ body: { stream: false } }, "'stream'"], [{ body: "x" }, "'body' must be"], [{ api: "rest" }, "chat or responses"]]) {
      box.configure({ llm: { model: "m", base_url: "http://127.0.0.1:1/v1", ...llm } });
      assertHas((await box.error("ask hi", 2)).message, cause);
    }
  });

  scenario("and llm.api are on the trust screen of a repository's file, and in its fingerprint", async (box) => {
    box.makeRepository();
    const screenOf = async (more) => {
      box.write("tenon.yaml", { llm: { model: "m", base_url: "http://127.0.0.1:1/v1", ...more } });
      return (await box.error("ask hi --config tenon.yaml", 4, { env: { PRIVATE: "x" } })).screen;
    };
    const screens = [await screenOf({}), await screenOf({ api: "responses" }), await screenOf({ body: { store: true, user: "${PRIVATE}" } })];
    assertLacks(screens[0], "setting");
    assert.match(screens[1], /setting api +responses/);
    assert.match(screens[2], /setting body +\{"store":true.*\n +reads +PRIVATE/);
    assert.equal(new Set(screens.map((screen) => screen.match(/fp1:\w+/)[0])).size, 3);
  });
});

suite("Anthropic's thinking", () => {
  const isThinking = ({ type }) => type === "thinking";
  const thoughts = (model, index) => model.said(index).flatMap(({ content }) => content).filter(isThinking).length;
  const block = (index, content_block, ...deltas) => [{ type: "content_block_start", index, content_block }, ...deltas.map((delta) => ({ type: "content_block_delta", index, delta }))];
  const stop = (stop_reason) => [{ type: "message_delta", delta: { stop_reason } }, { type: "message_stop" }];

  /** Covers the system prompt, the tools and the first `count` messages, as the API's signature does. */
  const signatureOf = ({ system, tools, messages }, count) => createHash("sha256").update(JSON.stringify([system, tools, messages.slice(0, count)])).digest("base64");

  /** Thinks, and then says a text or makes a call. Any block that follows another prefix than its own is a failure. */
  const thinks = (name, input) => (response, body) => {
    const isMoved = ({ content }, at) => [content].flat().some((one) => isThinking(one) && one.signature !== signatureOf(body, at));
    if (body.messages.some(isMoved)) return whole({ error: { message: "a block is bound to a different conversation" } }, 403)(response);
    const next = input ? block(1, { type: "tool_use", id: `toolu_${body.messages.length}`, name, input }) : block(1, { type: "text", text: name });
    events(...block(0, { type: "thinking", thinking: "" }, { signature: signatureOf(body, Infinity) }), ...next, ...stop(input ? "tool_use" : "end_turn"))(response);
  };
  const searches = () => [
    thinks("search_tools", { query: "sleep" }),
    thinks("search_tools", { query: "repeats" }),
    thinks("call_tool", { name: "m__echo", arguments: { text: "found" } }),
    thinks("Done."),
  ];

  scenario("is all kept through searches when it is configured", async (box, t) => {
    const llm = { max_tools: 3, body: { thinking: { type: "enabled", budget_tokens: 10000 } } };
    const model = await useModel(box, t, "anthropic", searches(), { m: mock() }, { llm });
    const { tool_calls } = await box.json("ask go");
    assert.partialDeepStrictEqual(tool_calls[2], { tool: "m__echo", arguments: { text: "found" }, is_error: false });
    assertHas(model.results(-1)[1], "m__echo", "inputSchema");
    assert.deepEqual([thoughts(model, 3), model.requests[3].body.max_tokens > 10000], [3, true]);
  });

  scenario("is dropped at the first search alone when it is not", async (box, t) => {
    const model = await useModel(box, t, "anthropic", searches(), { m: mock() }, { llm: { max_tools: 3 } });
    assert.equal(await box.text("ask go"), "Done.");
    assertHas(model.toolNames(1), "m__sleep", "call_tool");
    assert.deepEqual([1, 2, 3].map((index) => thoughts(model, index)), [0, 1, 2]);
  });

  scenario("does not get an action past its approval through call_tool", async (box, t) => {
    const inner = { name: "m__launch" };
    const replies = [thinks("call_tool", inner), thinks("call_tool", { name: "call_tool", arguments: inner }), thinks("Done.")];
    await useModel(box, t, "anthropic", replies, { m: mockWithTools(["launch", "land"]) }, { llm: { max_tools: 1, body: { thinking: { type: "adaptive" } } } });
    const { tool_calls } = await box.json("ask go");
    assert.deepEqual(tool_calls.map(({ tool, is_error }) => [tool, is_error]), [["m__launch", true], ["call_tool", true]]);
  });

  scenario("is dropped when a server changes its tools, and kept from turn to turn", async (box, t) => {
    const replies = [thinks("m__add_tool", { name: "late" }), thinks("m__sleep", { ms: 50 }), thinks("One."), thinks("Two.")];
    const model = await useModel(box, t, "anthropic", replies, { m: mock() }, ALLOW);
    assert.equal((await box.run("chat", { input: "one\ntwo\n" })).stdout, "One.\nTwo.\n");
    assertHas(model.toolNames(3), "m__late");
    assert.equal(thoughts(model, 3), thoughts(model, 2) + 1);
  });

  scenario("is left out for good once the provider has refused it", async (box, t) => {
    const replies = [thinks("list_resources", {}), refuses("messages.1.content.0: Invalid `signature` in `thinking` block"), thinks("list_resources", {}), thinks("Done.")];
    const model = await useModel(box, t, "anthropic", replies);
    assert.equal(await box.text("ask go"), "Done.");
    assert.deepEqual([1, 2, 3].map((index) => thoughts(model, index)), [1, 0, 1]);
  });

  scenario("is not sent back unsigned, and a paused turn goes on", async (box, t) => {
    const cut = events(...block(0, { type: "thinking", thinking: "" }, { thinking: "hm" }), ...stop("max_tokens"));
    const model = await useImitation(box, t, "anthropic", [cut, events(...block(0, { type: "text", text: "Half" }), ...stop("pause_turn")), " done."]);
    assert.equal((await box.run("chat", { input: "one\ntwo\n" })).stdout, "Half done.\n");
    assert.equal(thoughts(model, 2), 0);
  });
});

suite("imitations of Chat Completions", () => {
  const call = (more, given = "{}") => chunk({ tool_calls: [{ index: 0, id: "a", function: { name: "list_resources", arguments: given }, ...more }] });

  scenario("have their reasons for stopping understood", async (box, t) => {
    const failures = ["function_call_filter: MALFORMED_FUNCTION_CALL", "content_filter: RECITATION", "SAFETY", "network_error"];
    const replies = [...failures.map((reason) => events(call(), chunk({}, reason))), events(chunk({}, "OTHER"))];
    await useImitation(box, t, "openai", [...replies, ...["model_length", "MAX_TOKENS", "new_word"].map((reason) => events(chunk({ content: "Hi" }, reason)))]);
    for (const reason of [...failures, "OTHER"]) {
      const { error, tool_calls } = await box.json("ask go", { status: 1 });
      assert.deepEqual([error.message, tool_calls], [`the provider stopped the reply: ${reason}`, []]);
    }
    for (const truncated of [true, true, false]) assert.partialDeepStrictEqual(await box.json("ask go"), { text: "Hi", truncated });
  });

  scenario("get their reasoning back in their own form, unless they refuse it", async (box, t) => {
    const thinking = (text) => ({ type: "thinking", thinking: [{ type: "text", text }] });
    const ollama = events(chunk({ reasoning: "Let" }), chunk({ reasoning: " me" }), call(), chunk({}, "tool_calls"));
    const mistral = events(chunk({ content: [thinking("Let")] }), chunk({ content: [thinking(" me"), { type: "text", text: "Look" }] }), chunk({ content: "ing." }), call(), chunk({}, "tool_calls"));
    const model = await useImitation(box, t, "openai", [ollama, mistral, refuses("Upstream error", { metadata: { raw: "property 'reasoning' is unsupported" } }), "Done."]);
    assert.equal(await box.text("ask go"), "Looking.\nDone.");
    const kept = (index) => [model.said(index)[2].reasoning, model.said(index)[4].content];
    assert.deepEqual(kept(2), ["Let me", [thinking("Let me"), { type: "text", text: "Looking." }]]);
    assert.deepEqual(kept(3), [undefined, "Looking."]);
  });

  scenario("have their calls read in any clear form", async (box, t) => {
    const forms = [
      [call({}, '{"offset"'), call({ id: "b", function: { arguments: ":1}" } })],
      [call({}, JSON.stringify('{"offset":1}'))],
      [chunk({ function_call: { name: "list_resources", arguments: { offset: 1 } } })],
      [call({}, "null")],
    ];
    await useImitation(box, t, "openai", [...forms.map((form) => events(...form, chunk({}, "tool_calls"))), "Done."]);
    const { tool_calls } = await box.json("ask go");
    assert.deepEqual(tool_calls.map((one) => [one.arguments, one.is_error]), [{ offset: 1 }, { offset: 1 }, { offset: 1 }, {}].map((given) => [given, false]));
  });

  scenario("may mislabel a stream, put heartbeats in it, and give no reason for stopping", async (box, t) => {
    const hello = data({ ...chunk({ content: "Hi" }), error: {} });
    const replies = [raw(`data:\n\ndata: ping\n\n${hello}data: [DONE] \n\n`, "text/plain"), raw(`${data(call({}, '{"a'))}data: [DONE]\n\n`), raw("<html>", "text/html"), raw("event: error\ndata: out of memory\n\n")];
    await useImitation(box, t, "openai", replies);
    assert.equal(await box.text("ask go"), "Hi");
    assertHas((await box.error("ask go", 3)).message, "cut short");
    assertHas((await box.error("ask go", 3)).hint, "llm.base_url");
    assertHas((await box.error("ask go", 1)).message, "out of memory");
  });
});

suite("any provider", () => {
  scenario("may answer without streaming", async (box, t) => {
    const answers = {
      openai: (content, ...wanted) => ({ choices: [{ message: { content, tool_calls: wanted.map((name) => ({ function: { name } })) } }] }),
      responses: (text, ...wanted) => ({ output: [{ type: "message", content: [{ text }] }, ...wanted.map((name) => ({ type: "function_call", name }))] }),
      anthropic: (text, ...wanted) => ({ content: [{ type: "text", text }, ...wanted.map((name) => ({ type: "tool_use", name }))] }),
    };
    for (const type of TYPES) {
      const model = await useModel(box, t, type, [whole(answers[type]("Looking.", "list_resources", "list_resources")), whole(answers[type]("Done.")), whole({ error: "no credit" })]);
      assert.equal(await box.text("ask go"), "Looking.\nDone.");
      assert.equal(model.results(1).length, 2);
      assertHas((await box.error("ask go", 1)).message, "no credit");
    }
  });

  scenario("is given the pause that it asks for", async (box, t) => {
    const times = [];
    const timed = (reply) => (response) => times.push(Date.now()) && reply(response);
    const busy = (status, headers) => timed(whole({ error: "busy" }, status, headers));
    const inAnHour = new Date(Date.now() + 3_600_000).toUTCString();
    const replies = [busy(503, { "retry-after": "1" }), busy(529, { "retry-after-ms": "1200" }), busy(429, { "retry-after": "0.1" }), busy(503, { "retry-after": inAnHour }), busy(500, { "x-should-retry": "false" })];
    await useImitation(box, t, "openai", replies);
    assert.match((await box.error("ask go", 1)).hint, /pause of 3[56]\d\d s/);
    assert.deepEqual([times.length, times[1] - times[0] >= 990, times[2] - times[1] >= 1190], [4, true, true]);
    await box.error("ask go", 1);
    assert.equal(times.length, 5);
  });
});

it("each request has the shape that its provider's types declare", async (t) => {
  const box = new Sandbox();
  t.after(() => box.dispose());
  assert.ok(TYPES.every((type) => sent[type].length > 0));
  await checkShapes(box, sent);
});
