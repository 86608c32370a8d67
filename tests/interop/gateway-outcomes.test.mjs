// What the gateway records of a call: the approval that it has used, and its outcome in the metrics.
import assert from "node:assert/strict";
import { readdirSync, rmSync, statSync } from "node:fs";

import { Agent, ERAS, statelessRequest, UNGUARDED } from "./support/agents.mjs";
import { startGateway } from "./support/gateway.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { mock, mockWithTools, Recording } from "./support/servers.mjs";
import { assertHas } from "./support/text.mjs";

suite("an approval", () => {
  const send = (gateway, params) =>
    statelessRequest(gateway, "tools/call", params, { capabilities: { elicitation: {} } });

  /** Gives a function that counts the runs of the action. */
  async function useAction(box) {
    const recording = new Recording(box);
    await box.use({ m: recording.of(mockWithTools(["pay"])) }, { approvals: { actions: "ask" } });
    return () => recording.received("tools/call").length;
  }

  async function approvedCall(gateway) {
    const { requestState, inputRequests } = (await send(gateway, { name: "m__pay" })).result;
    const [key] = Object.keys(inputRequests);
    return { name: "m__pay", requestState, inputResponses: { [key]: { action: "accept", content: {} } } };
  }

  scenario("counts once, across a kill and among gateways with one state folder", async (box) => {
    const runs = await useAction(box);
    const first = await startGateway(box);
    const [spent, unspent] = [await approvedCall(first), await approvedCall(first)];
    assert.ok((await send(first, spent)).result);
    first.child.kill("SIGKILL");

    const both = [await startGateway(box), await startGateway(box)];
    assertHas((await send(both[0], spent)).error.message, "has been used");
    const answers = await Promise.all([...both, ...both].map((gateway) => send(gateway, unspent)));
    assert.equal(answers.filter(({ result }) => result).length, 1);
    assert.equal(runs(), 2);
  });

  scenario("runs nothing while it can't be recorded, and old records go", async (box) => {
    const runs = await useAction(box);
    const folder = box.write(`${box.stateFolder}/spent-approvals`, "in the way");
    const gateway = await startGateway(box);
    const call = await approvedCall(gateway);
    assertHas((await send(gateway, call)).error.message, "could not be recorded");
    assert.equal(runs(), 0);

    rmSync(folder);
    box.write(`${folder}/old`, { version: 1, expires: 1 });
    assert.ok((await send(await startGateway(box), call)).result);
    const [record, ...others] = readdirSync(folder);
    assert.deepEqual([runs(), others], [1, []]);
    assert.equal(statSync(`${folder}/${record}`).mode & 0o077, 0);
  });
});

suite("tenon_requests_total", () => {
  for (const era of ERAS) {
    scenario(`tells the outcomes of a ${era} client's calls apart`, async (box, t) => {
      const servers = { m: mock(), dead: mock("--exit-at-start", "no licence") };
      await box.use(servers, { ...UNGUARDED, approvals: { actions: "allow", deny: ["m:sleep"] } });
      const gateway = await startGateway(box);
      const answers = { "elicitation/create": () => ({ action: "decline" }) };
      const agent = await Agent.connect(box, t, { ...gateway, era, answers });
      await agent.text("m__echo", { text: '"isError":true}' });
      await agent.failure("m__sleep");
      await agent.failure("dead__echo");
      await agent.failure("m__fail");
      const link = { type: "resource_link", uri: "note://a", name: "a" };
      for (const more of [{ content: [], _meta: { "example.com/a": [1] } }, { content: [link] }])
        await agent.failure("m__result", { json: JSON.stringify({ isError: true, ...more }) });

      const page = await (await fetch(`${gateway.origin}/metrics`, { headers: gateway.headers })).text();
      const lines = page.matchAll(/tenon_requests_total\{method="tools\/call",outcome="(\w+)"\} (\d+)/g);
      const counts = Object.fromEntries([...lines].map(([, outcome, count]) => [outcome, Number(count)]));
      assert.deepEqual(counts, { ok: 1, denied: 1, error: 1, tool_error: 3 });
    });
  }
});
