// What one client does must not reach the others.
import assert from "node:assert/strict";

import { Agent, openSession, textOf, UNGUARDED } from "./support/agents.mjs";
import { startGateway } from "./support/gateway.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { mock, sdkServer } from "./support/servers.mjs";
import { assertHas } from "./support/text.mjs";
import { until } from "./support/wait.mjs";

const toolCall = (id, name, args = {}) => ({ id, method: "tools/call", params: { name, arguments: args } });
const bearing = (gateway, token) => ({ ...gateway, token, headers: { Authorization: `Bearer ${token}` } });
const stateOf = async ({ origin, headers }) => (await (await fetch(`${origin}/health`, { headers })).json()).servers[0].state;

suite("a shared stdio server", () => {
  scenario("goes on with other calls after a reply that is too long", async (box) => {
    await box.use({ m: mock() }, { ...UNGUARDED, limits: { max_message_bytes: 50_000 } });
    const gateway = await startGateway(box);
    const [ada, bob] = [await openSession(gateway), await openSession(gateway)];
    const pid = async () => JSON.parse(textOf((await bob.send(toolCall(1, "m__process"))).result)).pid;
    const before = await pid();
    const slow = bob.send(toolCall(2, "m__sleep", { ms: 300 }));
    assertHas(textOf((await ada.send(toolCall(1, "m__big", { bytes: 200_000 }))).result), "max_message_bytes");
    assert.equal(textOf((await slow).result), "slept");
    assert.equal(await pid(), before);
  });

  scenario("does not ask one token what may be about a call that another has given up", async (box, t) => {
    await box.use({ s: sdkServer("handshake") }, UNGUARDED);
    const gateway = await startGateway(box);
    const answers = { "elicitation/create": () => ({ action: "accept", content: { name: "someone" } }) };
    const ada = await Agent.connect(box, t, { ...gateway, answers });
    const bob = await Agent.connect(box, t, { ...bearing(gateway, await box.text("token add bob")), answers });
    const stop = new AbortController();
    const call = ada.call("s__wait", { file: box.path("wait") }, { signal: stop.signal });
    await until("the call to start", () => box.read("wait") === "waiting");
    stop.abort();
    await assert.rejects(call);
    await until("the call to end", () => box.read("wait") === "cancelled");

    assertHas(await bob.failure("s__form"), "per_client");
    assert.equal(bob.questions.length, 0);
    assert.equal((await ada.json("s__form")).content.name, "someone");
  });

  scenario("shows as failed while it is not restarted for crashing too often", async (box) => {
    await box.use({ m: mock() }, UNGUARDED);
    const gateway = await startGateway(box);
    const { send } = await openSession(gateway);
    await until("the back-off", async () => textOf((await send(toolCall(1, "m__crash"))).result).includes("keeps failing"));
    assert.equal(await stateOf(gateway), "failed");
  });
});

suite("the gateway", () => {
  scenario("refuses the token of a profile that is removed, until it is back", async (box) => {
    await box.use({ m: mock() }, { ...UNGUARDED, profiles: { team: {} } });
    const gateway = await startGateway(box);
    const { headers } = bearing(gateway, await box.text("token add bob --profile team"));
    const status = async () => (await fetch(`${gateway.origin}/metrics`, { headers })).status;
    assert.equal(await status(), 200);
    box.amend({ profiles: {} });
    await until("the refusal", async () => (await status()) === 403);
    box.amend({ profiles: { team: {} } });
    await until("the profile's return", async () => (await status()) === 200);
  });

  scenario("stops running a batch once its replies are long", async (box) => {
    await box.use({ m: mock() }, UNGUARDED);
    const { url, headers } = await startGateway(box, ["--passthrough", "m"]);
    const batch = [1, 2, 3].map((id) => ({ jsonrpc: "2.0", ...toolCall(id, "big", { bytes: 9_000_000 }) }));
    const response = await fetch(url, {
      method: "POST",
      headers: { ...headers, "Content-Type": "application/json", Accept: "application/json" },
      body: JSON.stringify(batch),
    });
    const [first, second, third] = await response.json();
    assert.deepEqual([textOf(first.result).length, textOf(second.result).length], [9_000_000, 9_000_000]);
    assertHas(third.error.message, "did not run");
  });
});
