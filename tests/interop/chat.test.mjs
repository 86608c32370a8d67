// `tenon chat` on a terminal and `tenon ask`, with a scripted model and real servers, in each of the three APIs.
import assert from "node:assert/strict";
import { it } from "node:test";

import { privateCa } from "./support/certificates.mjs";
import { calls, checkShapes, chunk, events, KEY, Model, sent, TYPES, useModel } from "./support/model.mjs";
import { useOAuth } from "./support/oauth.mjs";
import { nginx } from "./support/proxies.mjs";
import { Sandbox, scenario, suite } from "./support/sandbox.mjs";
import { mock, mockWithTools, referenceServer, sdkServer } from "./support/servers.mjs";
import { assertHas, assertLacks, CTRL_C, ESC } from "./support/text.mjs";
import { until } from "./support/wait.mjs";

const PROMPT = /\n(\S\[[\d;?]*\w|\r)*> /;
const APPROVAL = /Allow it\? .*: /;

class Chat {
  #seen = new Map();

  constructor(box, args = "") {
    this.terminal = box.terminal(`chat ${args}`);
  }

  /** Waits for the next such question, and answers it. */
  async answer(question, line) {
    this.#seen.set(question, (this.#seen.get(question) ?? 0) + 1);
    await this.terminal.sees(question, this.#seen.get(question));
    this.terminal.type(line);
  }

  say(line) {
    return this.answer(PROMPT, `${line}\n`);
  }

  /** Gives all that the terminal has shown. */
  async leave() {
    await this.answer(PROMPT, "\x04");
    return (await this.terminal.ends()).stdout;
  }
}

for (const type of TYPES) {
  suite(`a chat over ${type}`, () => {
    scenario("does a task in several steps, with approvals once, for the chat, and refused", async (box, t) => {
      const write = (name) => ["files__write_file", { path: box.path(name), content: `${name}${ESC}[2J` }];
      const read = (name) => ["files__read_text_file", { path: box.path(name) }];
      const replies = [{ content: "Writing.", ...calls(write("a")) }, calls(write("b")), calls(write("c"), write("d")), calls(read("a"), read("d")), `All${ESC}[2J done.`];
      const model = await useModel(box, t, type, replies, { files: referenceServer("filesystem", box.work) }, { llm: { temperature: 0.5 } });
      const chat = new Chat(box);
      await chat.say("Schreib vier Dateien, größer!");
      for (const answer of ["y", "", "a"]) await chat.answer(APPROVAL, `${answer}\n`);
      const shown = await chat.leave();
      assertHas(shown, "Writing.", "files:write_file is a destructive action", " done.");
      assertLacks(shown, `${ESC}[2J`, KEY);
      assert.deepEqual(["a", "b", "c", "d"].map((name) => box.exists(name)), [true, false, true, true]);

      const results = model.results(-1);
      assertHas(results[1], "the answer was no");
      assertHas(results[5], '<untrusted-content server="files" tool="read_text_file"', "\nd\n");
      const { url, headers, body } = model.requests[0];
      const expected = { openai: ["/v1/chat/completions", `Bearer ${KEY}`, undefined], responses: ["/v1/responses", `Bearer ${KEY}`, undefined], anthropic: ["/v1/messages", KEY, "2023-06-01"] };
      assert.deepEqual([url, headers.authorization ?? headers["x-api-key"], headers["anthropic-version"]], expected[type]);
      assert.deepEqual([body.temperature, model.said(0).at(-1).content], [0.5, "Schreib vier Dateien, größer!"]);
    });

    scenario("gets over a dying server, malformed arguments, a cut stream and Ctrl-C", async (box, t) => {
      const echo = ["s__echo", { text: "back again" }];
      const replies = [
        calls(["s__crash"]),
        calls(["s__echo", '{"text": "unclosed'], ["s__ecko"]),
        calls(echo),
        "Recovered.",
        { response: calls(["s__echo", { text: "never sent ".repeat(20) }]), truncateAfterChunks: 5, latency: 5 },
        calls(["s__wait", { file: box.path("wait") }], echo),
        "Still here.",
      ];
      const model = await useModel(box, t, type, replies, { s: sdkServer("handshake") }, { approvals: { actions: "allow" } });
      const chat = new Chat(box);
      for (const line of ["crash", "cut", "wait"]) await chat.say(line);
      await until("the call to start", () => box.read("wait") === "waiting");
      chat.terminal.type(CTRL_C);
      await until("the server to be told", () => box.read("wait") === "cancelled");
      await chat.say("hello?");
      assertHas(await chat.leave(), "Recovered.", "the reply was cut short", "Cancelled.", "Still here.");

      const [crashed, malformed, unknown, back, cancelled, ...rest] = model.results(-1);
      assertHas(crashed, "not repeated");
      // aimock itself puts {} in place of broken arguments in Anthropic's format.
      if (type !== "anthropic") assertHas(malformed, "no JSON object", "unclosed");
      assertHas(unknown, "s:echo");
      assertHas(back, "back again");
      assertHas(cancelled, "cancelled the turn");
      assert.equal(rest.length, 1);
      assertLacks(JSON.stringify(model.requests.at(-1).body), "never sent");
    });

    scenario("asks for trust, a form and sampling in the conversation", async (box, t) => {
      const model = await useModel(box, t, type, [calls(["s__sample"]), "teal", calls(["s__sample"], ["s__visit"]), "Done."], {}, { approvals: { actions: "allow" } });
      box.amend({ servers: { s: sdkServer("stateless") } });
      const chat = new Chat(box);
      await chat.say("go");
      await chat.answer(/Trust s\?/, "y\n");
      for (const answer of ["y", "n"]) await chat.answer(APPROVAL, `${answer}\n`);
      await chat.answer(/\[c\]ancel\? /, "f\n");
      assertHas(await chat.leave(), "asks to use your model", "Name a colour", "Done.");
      assert.deepEqual([model.said(1), model.requests[1].body.tools], [[{ role: "user", content: "Name a colour" }], undefined]);
      const [sampled, refused, visited] = model.results(-1);
      assertHas(sampled, "teal");
      assertHas(refused, "declined");
      assertHas(visited, "accept");
    });

    scenario("ask gives a trace, waits for a busy provider, and allows no action unasked", async (box, t) => {
      const busy = (status) => ({ error: { message: "busy" }, status });
      const replies = [busy(429), calls(["list_resources"], ["read_resource", { server: "s", uri: "note://first" }], ["m__launch", { a: 1 }]), busy(529), "Done."];
      await useModel(box, t, type, replies, { s: sdkServer("stateless"), m: mockWithTools(["launch"]) });
      const { text, tool_calls } = await box.json("ask go");
      assert.equal(text, "Done.");
      assert.deepEqual(tool_calls.map(({ tool, is_error }) => [tool, is_error]), [["list_resources", false], ["read_resource", false], ["m__launch", true]]);
      assertHas(tool_calls[0].result, "note://first");
      assertHas(tool_calls[1].result, "<untrusted-content");
      assert.deepEqual(tool_calls[2].arguments, { a: 1 });
      assertHas(tool_calls[2].result, "nobody to ask");
    });

    scenario("ask searches a large catalog, limits its steps, and keeps the key out of errors", async (box, t) => {
      const replies = [calls(["search_tools", { query: "sleep" }]), calls(["m__sleep", { ms: 1 }]), { error: { message: `bad key ${KEY}` }, status: 401 }];
      const model = await useModel(box, t, type, replies, { m: mock() }, { llm: { max_tools: 3, max_steps: 2 }, approvals: { actions: "allow" } });
      const { error, tool_calls } = await box.json("ask go", { status: 1 });
      assertHas(error.message, "llm.max_steps");
      assertHas(tool_calls[1].result, "slept");
      assert.deepEqual(model.toolNames(0), ["list_resources", "read_more", "read_resource", "search_tools"]);
      assertHas(model.toolNames(1), "m__sleep");

      const { stderr } = await box.run("ask - --no-mcp -v", { status: 1, input: "from stdin" });
      assertHas(stderr, "401", "llm.api_key");
      assertLacks(stderr, KEY);
      assert.deepEqual([model.toolNames(2).length, model.said(2).at(-1).content], [3, "from stdin"]);
    });
  });
}

suite("providers", () => {
  scenario("get reasoning back whole, and calls that share an index stay apart", async (box, t) => {
    const detail = (more) => chunk({ reasoning_content: "", reasoning_details: [{ type: "reasoning.text", index: 0, ...more }] });
    const call = (name) => chunk({ tool_calls: [{ index: 0, function: { name, arguments: "{}" } }] });
    const first = events(detail({ text: "Let" }), detail({ text: " me" }), detail({ signature: "S" }), call("list_resources"), call("other"), chunk({}, "tool_calls"));
    const model = await Model.start(t, "openai", [first, events(chunk({ content: "Half" }, "length"))]);
    box.configure({ llm: model.llm });
    assert.partialDeepStrictEqual(await box.json("ask go"), { text: "Half", truncated: true });
    const { reasoning_content, reasoning_details, tool_calls } = model.requests[1].body.messages[2];
    assert.deepEqual([reasoning_content, reasoning_details, tool_calls.length], ["", [{ type: "reasoning.text", index: 0, text: "Let me", signature: "S" }], 2]);
  });

  scenario("that stop a reply, or ask for a long pause, fail the turn", async (box, t) => {
    const stopped = {
      openai: events(chunk({ tool_calls: [{ id: "a", function: { name: "list_resources" } }] }, "content_filter")),
      responses: events({ type: "response.incomplete", response: { status: "incomplete", incomplete_details: { reason: "content_filter" }, output: [{ type: "function_call", call_id: "a", name: "list_resources", arguments: "{}" }] } }),
      anthropic: events({ type: "message_delta", delta: { stop_reason: "refusal" } }, { type: "message_stop" }),
    };
    for (const type of TYPES) {
      const model = await useModel(box, t, type, [stopped[type], (response) => response.writeHead(429, { "retry-after": "120" }).end()]);
      const { error, tool_calls } = await box.json("ask go", { status: 1 });
      assert.deepEqual([/stopped the reply/.test(error.message), tool_calls], [true, []]);
      assertHas((await box.error("ask go", 1)).hint, "120");
      assert.equal(model.requests.length, 2);
    }
  });

  scenario("Gemini's calls need no index, and their signatures go back", async (box, t) => {
    const extra_content = { google: { thought_signature: "c2ln" } };
    const call = (id, more) => ({ id, type: "function", function: { name: "list_resources", arguments: "{}" }, ...more });
    const model = await Model.start(t, "openai", [events(chunk({ tool_calls: [call("a", { extra_content })] }), chunk({ tool_calls: [call("b")] }, "stop")), "Done."]);
    box.configure({ llm: model.llm });
    assert.equal(await box.text("ask go"), "Done.");
    assert.deepEqual(model.requests[1].body.messages[2].tool_calls, [call("a", { extra_content }), call("b")]);
  });

  scenario("Anthropic's thinking goes back, and overload and broken arguments in a stream are got over", async (box, t) => {
    const block = (index, content_block, ...deltas) => [{ type: "content_block_start", index, content_block }, ...deltas.map((delta) => ({ type: "content_block_delta", index, delta }))];
    const reply = events(
      ...block(0, { type: "thinking", thinking: "" }, { thinking: "hm" }, { signature: "c2ln" }),
      ...block(1, { type: "tool_use", id: "a", name: "list_resources", input: {} }, { partial_json: '{"unclosed' }),
      { type: "message_stop" },
    );
    const model = await useModel(box, t, "anthropic", [events({ type: "error", error: { type: "overloaded_error", message: "Overloaded" } }), reply, "Done."]);
    assert.equal(await box.text("ask go"), "Done.");
    assert.deepEqual(model.requests[2].body.messages[1].content, [{ type: "thinking", thinking: "hm", signature: "c2ln" }, { type: "tool_use", id: "a", name: "list_resources", input: {} }]);
    assertHas(model.results(2)[0], "no JSON object", "unclosed");
  });

  scenario("are reached with the config's TLS settings", async (box, t) => {
    const model = await useModel(box, t, "openai", ["Hello."]);
    const ca = await privateCa(box);
    const proxy = await nginx(box, { backend: new URL(model.llm.base_url).port, certificate: await ca.issue("server", "DNS:localhost") });
    const llm = { ...model.llm, base_url: `https://localhost:${proxy.port}/v1` };
    box.configure({ llm });
    assertHas((await box.error("ask hi", 3)).message, "certificate");
    box.configure({ llm, tls: { extra_ca_certs: [ca.cert] } });
    assert.equal(await box.text("ask hi"), "Hello.");
  });

  scenario("are the user's to choose, and a repository's URL is screened", async (box) => {
    const llm = { model: "m", base_url: "http://127.0.0.1:1/v1" };
    box.makeRepository();
    box.write("tenon.yaml", { llm });
    assertHas((await box.error("ask hi", 2)).message, "no model");
    assertHas((await box.error("ask hi --config tenon.yaml", 4)).screen, llm.base_url);
  });

  scenario("come from Gaunt Sloth's block where they can", async (box) => {
    const converted = (llm) => box.run(["config", "--json", "--config", box.write(".gsloth.config.json", { llm })]);
    const local = await converted({ type: "openai", model: "m", temperature: 0, apiKeyEnvironmentVariable: "K", configuration: { baseURL: "http://127.0.0.1:1/v1" }, topK: 1 });
    assert.deepEqual(JSON.parse(local.stdout).llm, { type: "openai", model: "m", base_url: "http://127.0.0.1:1/v1", api_key: "${K}", temperature: 0 });
    assertHas(local.stderr, "'topK' of 'llm' is ignored");
    assert.match(JSON.parse((await converted({ type: "google-genai", model: "m" })).stdout).llm.base_url, /\/v1beta\/openai$/);
    assertHas((await converted({ type: "vertexai", model: "m" })).stderr, "'llm' is ignored");
  });
});

suite("the prompt", () => {
  scenario("has editing, history and the commands, also under a profile", async (box, t) => {
    const model = await useModel(box, t, "openai", ["One.", "Two."], { s: sdkServer("handshake") }, { profiles: { other: { llm: { model: "other-model" } } } });
    const first = new Chat(box);
    await first.answer(PROMPT, `dropped${CTRL_C}`);
    await first.say("wörlX\x7fd\x01hello ");
    for (const line of ["/help", "/mcp status", "/mcp tools", "/mcp resources", "/mcp info s", "/mcp logs s", "/mcp call", "/nope"]) await first.say(` ${line}`);
    const expected = ["/mcp logs NAME", "connected", "s:echo(", "note://first", "Built on the TypeScript SDK", "connected over stdio", "no /mcp call", "no command /nope"];
    assertHas(await first.leave(), ...expected);

    const second = new Chat(box, "--profile other --no-mcp");
    await second.say(`${ESC}[A`);
    await second.leave();
    assert.deepEqual(model.requests.map(({ body }) => [body.model, body.messages.at(-1).content]), [["some-model", "hello wörld"], ["other-model", "hello wörld"]]);
  });

  scenario("takes a paste as one turn, and keeps what was shown before Ctrl-C", async (box, t) => {
    const unending = (response) => response.writeHead(200, { "content-type": "text/event-stream" }).write(`data: ${JSON.stringify(chunk({ content: "Option 1" }))}\n\n`);
    const model = await useModel(box, t, "openai", [unending, "Done."]);
    const chat = new Chat(box);
    await chat.say(`${ESC}[200~one\r/clear\r${"two".repeat(500)}${ESC}[201~`);
    await chat.answer(/Option 1/, CTRL_C);
    await chat.say("that");
    await chat.leave();
    const said = model.requests[1].body.messages.slice(1).map(({ content }) => content);
    assert.deepEqual(said, [`one\n/clear\n${"two".repeat(500)}`, "Option 1(The user interrupted me.)", "that"]);
  });

  scenario("signs in to a server when the first turn needs it", async (box, t) => {
    const { opened } = await useOAuth(box, t);
    const model = await Model.start(t, "openai", [calls(["m__echo", { text: "hello" }]), "Done."]);
    box.amend({ llm: model.llm, approvals: { actions: "allow" } });
    const chat = new Chat(box);
    await chat.say("go");
    await chat.leave();
    assert.equal(opened().length, 1);
    assertHas(model.results(1)[0], "hello");
  });
});

// The mock takes anything, so the providers' own SDKs judge every request that the tests above have seen.
it("each request has the shape that its provider's types declare", async (t) => {
  const box = new Sandbox();
  t.after(() => box.dispose());
  assert.ok(TYPES.every((type) => sent[type].length > 15));
  await checkShapes(box, sent);
  assertHas((await checkShapes(box, { responses: [{ ...sent.responses[0], invented: 1 }] }, 2)).stdout, "invented");
});
