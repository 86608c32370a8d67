// A gateway that runs out of descriptors. The sanitizers need some of their own, so this is no `serving` test.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";

import { Agent, UNGUARDED } from "./support/agents.mjs";
import { startGateway } from "./support/gateway.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { mock } from "./support/servers.mjs";

suite("the gateway", () => {
  scenario("does not take a lack of descriptors for a change in a server's files", async (box, t) => {
    await box.use({ m: mock() }, UNGUARDED);
    const gateway = await startGateway(box);
    const agent = await Agent.connect(box, t, gateway);
    const pid = await agent.pidOf("m");
    const limitFiles = (count) => execFileSync("prlimit", [`--pid=${gateway.child.pid}`, `--nofile=${count}:`]);
    limitFiles(3);
    box.amend({ call_timeout: 77 });
    await gateway.child.sees(/last good config/);
    await delay(1000); // The gateway tries again meanwhile.
    limitFiles(1024);
    await agent.toolNames();
    assert.equal(await agent.pidOf("m"), pid);
  });
});
