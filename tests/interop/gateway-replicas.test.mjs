// Two gateways that share only their config, behind nginx with no stickiness.
import assert from "node:assert/strict";

import { Agent, approve } from "./support/agents.mjs";
import { startGateway } from "./support/gateway.mjs";
import { roundRobin } from "./support/proxies.mjs";
import { Sandbox, scenario, suite } from "./support/sandbox.mjs";
import { sdkServer } from "./support/servers.mjs";
import { assertHas } from "./support/text.mjs";
import { until } from "./support/wait.mjs";

const KEY = "0123456789abcdef0123456789abcdef";
const FILLED = { action: "accept", content: { name: "Ada" } };
const answers = { "elicitation/create": (form) => (form.message.includes("Who travels?") ? FILLED : approve(form)) };

/** Gives a 2026-07-28 agent in front of one replica for each key, the replicas, and nginx's log. */
async function cluster(box, context, { keys = [KEY, KEY], serverEra = "stateless", actions = "ask" } = {}) {
  async function replica(key) {
    const own = new Sandbox();
    context.after(() => own.dispose());
    own.env.STATE_KEY = key;
    const gateway = { state_key: "${STATE_KEY}", list_wait: 60 };
    await own.use({ s: sdkServer(serverEra) }, { gateway, approvals: { actions }, sanitize: { envelope: false } });
    return startGateway(own, ["--no-auth"]);
  }
  const replicas = await Promise.all(keys.map(replica));
  const { port, log } = await roundRobin(
    box,
    replicas.map((each) => each.port),
  );
  const agent = await Agent.connect(box, context, { era: "stateless", answers, url: `http://127.0.0.1:${port}/mcp` });
  return { agent, replicas, log };
}

suite("two replicas", () => {
  scenario("take turns with the rounds of one call: its approval, its question and its result", async (box, t) => {
    const { agent, log } = await cluster(box, t);
    assert.deepEqual(await agent.toolNames(), await agent.toolNames());
    assert.partialDeepStrictEqual(await agent.json("s__form"), FILLED);
    const rounds = () =>
      log()
        .split("\n")
        .filter((line) => line.startsWith("tools/call"));
    await until("three rounds in the log", () => rounds().length === 3);
    assert.notEqual(rounds()[0], rounds()[1]);
    assert.notEqual(rounds()[1], rounds()[2]);
  });

  scenario("stream progress through nginx as it comes, and pass a cancellation on", async (box, t) => {
    const { agent } = await cluster(box, t, { actions: "allow" });
    const stop = new AbortController();
    const onprogress = () => stop.abort("progress came");
    await assert.rejects(
      agent.call("s__progress", { steps: 1, ms: 600_000 }, { onprogress, signal: stop.signal }),
      /progress came/,
    );

    const leave = new AbortController();
    const call = agent.call("s__wait", { file: box.path("wait") }, { signal: leave.signal });
    await until("the call to start", () => box.read("wait") === "waiting");
    leave.abort();
    await assert.rejects(call);
    await until("the server to be told", () => box.read("wait") === "cancelled");
  });

  scenario("go on serving a handshake-era server when one of them stops", async (box, t) => {
    const { agent, replicas } = await cluster(box, t, { serverEra: "handshake" });
    assert.equal(await agent.text("s__echo", { text: "two" }), "two");
    await replicas[0].stop();
    assert.equal(await agent.text("s__echo", { text: "one" }), "one");
  });

  scenario("refuse each other's state under different keys", async (box, t) => {
    const { agent } = await cluster(box, t, { keys: [KEY, KEY.toUpperCase()] });
    await assert.rejects(agent.call("s__echo", { text: "hi" }), { code: -32602 });
  });

  scenario("say that a handshake-era server's question needs affinity", async (box, t) => {
    const { agent } = await cluster(box, t, { serverEra: "handshake", actions: "allow" });
    await assert.rejects(agent.call("s__form"), ({ message }) => (assertHas(message, "replica"), true));
  });
});
