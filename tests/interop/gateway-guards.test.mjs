// Guards in the gateway: approvals by elicitation, the state that carries them, and what passthrough keeps.
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";

import { Agent, approve, ERAS, META, statelessRequest, textOf, UNGUARDED } from "./support/agents.mjs";
import { startGateway } from "./support/gateway.mjs";
import { on, useMock } from "./support/remote.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { mock, mockWithTools, Recording, sdkServer, STATELESS } from "./support/servers.mjs";
import { assertHas, assertLacks, ESC } from "./support/text.mjs";
import { until } from "./support/wait.mjs";

const CAN_ASK = { capabilities: { elicitation: { form: {} } } };
const ASKING = { approvals: { actions: "ask" }, sanitize: { envelope: false } };
const auditOf = (box) =>
  box
    .read("audit.jsonl")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** Makes `m` a mock with the actions `launch` and `land`. Gives a function that counts their runs. */
async function useActions(box, settings) {
  const recording = new Recording(box);
  await box.use({ m: recording.of(mockWithTools(["launch", "land"])) }, { ...ASKING, ...settings });
  return () => recording.received("tools/call").length;
}

/** Sends a call that is answered with a question. Gives the params of its retry, with `answer` to that question. */
async function answered(gateway, params, answer = approve) {
  const { result, body } = await statelessRequest(gateway, "tools/call", params, CAN_ASK);
  assert.equal(result?.resultType, "input_required", body);
  const [[key, question]] = Object.entries(result.inputRequests);
  return { ...params, requestState: result.requestState, inputResponses: { [key]: answer(question.params) } };
}

const send = (gateway, params) => statelessRequest(gateway, "tools/call", params, CAN_ASK);

for (const era of ERAS) {
  suite(`approvals for a ${era} client`, () => {
    scenario("run an action only on a yes, and are audited", async (box, t) => {
      const runs = await useActions(box, { audit: { path: box.path("audit.jsonl") } });
      let answer;
      const agent = await Agent.connect(box, t, { era, answers: { "elicitation/create": (form) => answer(form) } });
      for (const action of ["decline", "cancel"]) {
        answer = () => ({ action });
        await agent.failure("m__launch");
      }
      assert.equal(runs(), 0);

      answer = approve;
      assert.equal(await agent.text("m__launch", { target: "the moon" }), "ran launch");
      assertHas(agent.questions.at(-1).params.message, "launch", "the moon");
      assert.deepEqual([runs(), agent.questions.length], [1, 3]);
      const events = auditOf(box).map(({ event, decision }) => `${event} ${decision}`);
      assert.deepEqual(events, ["denial denied", "denial denied", "call approved", "result approved"]);
    });

    scenario("refuse an action when the client can't be asked, and say what to do", async (box, t) => {
      const runs = await useActions(box);
      assertHas(await (await Agent.connect(box, t, { era })).failure("m__launch"), "approvals");
      assert.equal(runs(), 0);
    });

    for (const serverEra of ERAS) {
      scenario(`are asked once, before the question of a ${serverEra} server`, async (box, t) => {
        await box.use({ s: sdkServer(serverEra) }, ASKING);
        const filled = { action: "accept", content: { name: "Ada" } };
        const answer = (form) => (form.message.includes("Who travels?") ? filled : approve(form));
        const agent = await Agent.connect(box, t, { era, answers: { "elicitation/create": answer } });
        assert.partialDeepStrictEqual(await agent.json("s__form"), filled);
        assert.equal(agent.questions.length, 2);
      });
    }
  });
}

suite("the other guards", () => {
  scenario("with no rule, an action runs, since the agent does the asking", async (box, t) => {
    await box.use({ m: mockWithTools(["launch"]) });
    assertHas(await (await Agent.connect(box, t)).text("m__launch"), "ran launch");
  });

  scenario("an approval goes by the live definition, not the cached one", async (box, t) => {
    const listed = (readOnlyHint) => [
      { name: "launch", inputSchema: { type: "object" }, annotations: { readOnlyHint } },
    ];
    const tools = listed(true);
    const server = await useMock(box, t, { tools });
    box.amend(ASKING);
    const first = await Agent.connect(box, t);
    await first.toolNames();
    await first.client.close();

    tools.splice(0, 1, ...listed(false));
    const agent = await Agent.connect(box, t);
    assert.equal((await agent.listing()).tools[0].annotations.readOnlyHint, true);
    await agent.failure("m__launch");
    assert.deepEqual(server.seen("tools/call"), []);
  });

  scenario("results are cleaned, wrapped and capped, and the rest can be read", async (box, t) => {
    await box.use({ m: { ...mock(), tools: { deny: ["crash"] } } }, { sanitize: { max_bytes: 1000 } });
    const agent = await Agent.connect(box, t);
    assertLacks(await agent.toolNames(), "m__crash");
    const text = await agent.text("m__echo", { text: `${ESC}[31mred${"x".repeat(1500)}the end` });
    assertHas(text, '<untrusted-content server="m" tool="echo"', "red");
    assertLacks(text, ESC, "the end");
    assertHas(await agent.toolNames(), "read_more");
    assertHas(await agent.text("read_more", JSON.parse(text.match(/\{"handle".*\}/)[0])), "the end");
  });
});

suite("requestState", () => {
  const LAUNCH = { name: "m__launch", arguments: { target: "moon" } };

  scenario("is refused when altered, or used for another tool, other arguments or another caller", async (box) => {
    const runs = await useActions(box);
    const gateway = await startGateway(box);
    const other = { ...gateway, token: await box.text("token add other") };
    const retry = await answered(gateway, LAUNCH);
    const state = retry.requestState;
    const flipped = (at) => state.slice(0, at) + (state[at] === "a" ? "b" : "a") + state.slice(at + 1);
    const altered = [
      flipped(0),
      flipped(state.length >> 1),
      flipped(state.length - 3),
      state.slice(0, -4),
      `${state}AAAA`,
      "x",
      7,
    ];

    const attempts = [
      ...altered.map((requestState) => [gateway, { ...retry, requestState }]),
      [gateway, { ...retry, name: "m__land" }],
      [gateway, { ...retry, arguments: { target: "mars" } }],
      [other, retry],
    ];
    for (const [caller, params] of attempts) {
      const { error, body } = await send(caller, params);
      assert.equal(error?.code, -32602, `${JSON.stringify(params)} got ${body}`);
    }
    assert.equal(runs(), 0);
    assert.equal(textOf((await send(gateway, retry)).result), "ran launch");
    assert.match((await send(gateway, retry)).error.message, /has been used/);
    assert.equal(runs(), 1);
  });

  scenario("is needed for a yes to count, and without an answer the question is asked again", async (box) => {
    const runs = await useActions(box);
    const gateway = await startGateway(box);
    const retry = await answered(gateway, LAUNCH);
    for (const lack of [{ requestState: undefined }, { inputResponses: {} }]) {
      const { result, body } = await send(gateway, { ...retry, ...lack });
      assert.equal(result?.resultType, "input_required", body);
    }
    assert.equal(runs(), 0);
  });

  scenario("expires", async (box) => {
    const runs = await useActions(box, { gateway: { input_timeout: 0.2 } });
    const gateway = await startGateway(box);
    const retry = await answered(gateway, LAUNCH);
    await delay(1500);
    assert.match((await send(gateway, retry)).error.message, /expired/);
    assert.equal(runs(), 0);
  });

  scenario("carries a server's own state back to it", async (box) => {
    const question = {
      method: "elicitation/create",
      params: { message: "Sure?", requestedSchema: { type: "object", properties: {} } },
    };
    const asking = { resultType: "input_required", inputRequests: { sure: question }, requestState: "the server's" };
    const script = box.write("script.json", { "tools/call": [{ result: asking }, { result: { content: [] } }] });
    const recording = new Recording(box);
    await box.use({ m: recording.of(mock("--revision", STATELESS, "--script", script)) }, UNGUARDED);
    const gateway = await startGateway(box);
    await send(gateway, await answered(gateway, { name: "m__echo" }));
    const { requestState, inputResponses } = recording.received("tools/call")[1].params;
    assert.deepEqual([requestState, inputResponses], ["the server's", { sure: { action: "accept", content: {} } }]);
  });

  scenario("is still taken during a drain", async (box) => {
    await box.use({ s: sdkServer("handshake") }, UNGUARDED);
    const gateway = await startGateway(box);
    const retry = await answered(gateway, { name: "s__form" }, () => ({ action: "decline" }));
    gateway.child.kill("SIGTERM");
    await until("the drain", async () => (await fetch(`${gateway.origin}/health`)).status === 503);
    assertHas(textOf((await send(gateway, retry)).result), "decline");
    await gateway.child.ends(0);
  });

  scenario("that is never brought back frees the call that waited for it", async (box) => {
    const ask = {
      method: "elicitation/create",
      params: { message: "Sure?", requestedSchema: { type: "object", properties: {} } },
    };
    const script = box.write("script.json", { "tools/call": [{ ask }] });
    const recording = new Recording(box);
    await box.use({ m: recording.of(mock("--script", script)) }, { ...UNGUARDED, gateway: { input_timeout: 0.3 } });
    await answered(await startGateway(box), { name: "m__echo" });
    await until("the call's cancellation", () => recording.received("notifications/cancelled").length);
  });
});

suite("passthrough", () => {
  const BRIDGE = ["--passthrough", "m"];

  for (const era of ERAS) {
    scenario(`keeps names, URIs, results and capabilities for a ${era} client`, async (box, t) => {
      await box.use({ m: sdkServer(era), other: mock() });
      const answers = { "elicitation/create": () => ({ action: "decline" }) };
      const agent = await Agent.connect(box, t, { era, answers, args: BRIDGE });
      assert.equal(agent.client.getServerVersion().name, "sdk-server");
      assert.equal(agent.client.getInstructions(), "Built on the TypeScript SDK.");
      assertHas(await agent.toolNames(), "echo");
      assertLacks(await agent.toolNames(), "other__echo", "read_more");
      assert.equal(await agent.text("echo", { text: `${ESC}[31m` }), `${ESC}[31m`);
      assert.equal((await agent.client.readResource({ uri: "note://first" })).contents[0].text, "one");
      assert.deepEqual(await agent.json("capabilities"), { elicitation: { form: {}, url: {} } });
      assert.deepEqual([await agent.json("form"), agent.questions.length], [{ action: "decline" }, 1]);
    });
  }

  scenario("keeps every digit, inputResponses and requestState", async (box) => {
    await box.use({ m: mock("--revision", STATELESS) });
    const gateway = await startGateway(box, BRIDGE);
    const asking = '{"resultType":"input_required","requestState":"theirs","novel":12345678901234567890.10}';
    assertHas((await send(gateway, { name: "result", arguments: { json: asking } })).body, asking);

    const more = { requestState: "theirs", inputResponses: { any: { action: "cancel" } } };
    const capabilities = { sampling: { tools: {} }, experimental: { novel: {} } };
    const { result } = await statelessRequest(gateway, "tools/call", { name: "request", ...more }, { capabilities });
    const { params } = JSON.parse(textOf(result));
    assert.partialDeepStrictEqual(params, more);
    assert.deepEqual(params._meta[`${META}clientCapabilities`], capabilities);
  });

  scenario("keeps an error and its HTTP status", async (box, t) => {
    const error = { code: -32021, message: "Needs sampling", data: { requiredCapabilities: { sampling: {} } } };
    const fault = on("tools/call", (exchange) =>
      exchange.send(400, { jsonrpc: "2.0", id: exchange.message.id, error }),
    );
    await useMock(box, t, { kind: "stateless", fault });
    const answer = await send(await startGateway(box, BRIDGE), { name: "echo" });
    assert.deepEqual([answer.status, answer.error], [400, error]);
  });

  scenario("still filters, denies and audits", async (box, t) => {
    const recording = new Recording(box);
    const settings = { audit: { path: box.path("audit.jsonl") }, approvals: { deny: ["m:fail"] } };
    await box.use({ m: { ...recording.of(mock()), tools: { deny: ["crash"] } } }, settings);
    const agent = await Agent.connect(box, t, { args: BRIDGE });
    assertLacks(await agent.toolNames(), "crash");
    for (const name of ["crash", "fail"]) await agent.call(name).catch(() => {});
    await agent.text("echo");
    assert.deepEqual(
      recording.received("tools/call").map(({ params }) => params.name),
      ["echo"],
    );
    assert.deepEqual(
      auditOf(box).map(({ event, tool }) => `${event} ${tool}`),
      ["denial crash", "denial fail", "call echo", "result echo"],
    );
  });

  scenario("starts no untrusted server", async (box) => {
    const recording = new Recording(box);
    box.configure({ servers: { m: recording.of(mock()) } });
    assertHas((await send(await startGateway(box, BRIDGE), { name: "echo" })).body, "tenon review");
    assert.equal(recording.starts, 0);
  });
});
