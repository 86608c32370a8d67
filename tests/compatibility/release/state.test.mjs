// The release's own command writes a user's state, and today's opens it.
import assert from "node:assert/strict";
import { join } from "node:path";

import { statelessRequest } from "../../interop/support/agents.mjs";
import { startGateway } from "../../interop/support/gateway.mjs";
import { callUnattended, signedIn } from "../../interop/support/oauth.mjs";
import { Admin, startPanel } from "../../interop/support/panel.mjs";
import { scenario, suite } from "../../interop/support/sandbox.mjs";
import { answering } from "../../interop/support/screens.mjs";
import { mock } from "../../interop/support/servers.mjs";
import { assertHas, namesOf } from "../../interop/support/text.mjs";
import { VAULT_KEYS } from "../samples.mjs";
import { commandOf, RELEASE, TODAY } from "./builds.mjs";

/** A scenario that starts with the release, and goes on with today's command once it calls `upgrade()`. */
function upgradeScenario(name, body) {
  scenario(name, (box, context) => {
    box.program = commandOf(RELEASE);
    return body(box, () => (box.program = commandOf(TODAY)), context);
  });
}

const environmentOf = async (box, server) => JSON.parse(await box.text(`call --raw ${server}:process`)).env;

suite("after an upgrade", () => {
  for (const [vault, key] of Object.entries(VAULT_KEYS)) {
    upgradeScenario(`sign-ins, secrets and tokens work, from the vault: ${vault}`, async (box, upgrade, context) => {
      box.env.TENON_VAULT_KEY = key;
      const { authority, server } = await signedIn(box, context);
      await box.run("secret set api-key", { input: "fake-api-key" });
      await box.use({ m: { url: server.url, auth: "oauth" }, local: { ...mock(), env: { KEY: "${secret:api-key}" } } }, { profiles: { work: {} } });
      await box.run("login m --profile work");
      const token = await box.text("token add ci --profile work");
      const tokens = await box.json("token list");

      upgrade();
      await callUnattended(box);
      authority.expireAccessTokens();
      await callUnattended(box);
      assert.equal((await environmentOf(box, "local")).KEY, "fake-api-key");
      assert.partialDeepStrictEqual(await box.json("token list"), tokens);
      const gateway = { ...(await startGateway(box)), token, headers: { Authorization: `Bearer ${token}` } };
      const { result } = await statelessRequest(gateway, "tools/call", { name: "m__echo", arguments: { text: "as the profile" } });
      assertHas(result.content[0].text, "as the profile");
      assert.deepEqual([authority.seen("register").length, authority.seen("authorize").length], [2, 2], "Nobody signed in again");
    });
  }

  upgradeScenario("the panel has its entries, secrets and switches", async (box, upgrade) => {
    box.configure({ gateway: { panel_commands: true } });
    const entries = [
      { name: "local", ...mock(), env: [{ name: "LEVEL", value: "info", secret: false }, { name: "KEY", value: "fake-key" }] },
      { name: "docs", url: "https://docs.invalid/mcp", auth: "headers", headers: [{ name: "X-Key", value: "fake-header" }] },
      { name: "jira", url: "https://jira.invalid/mcp", auth: "oauth", client_id: "sample", client_secret: "fake-client-secret" },
    ];
    const stored = (admin) => Promise.all(entries.map(({ name }) => admin.ask("GET", `servers/${name}/entry`)));
    const released = await startPanel(box);
    let admin = await Admin.logIn(released);
    for (const entry of entries) {
      await admin.ask("POST", "servers", entry);
      if (entry.url) await admin.ask("PUT", `servers/${entry.name}/switch`, { on: false });
    }
    await admin.approve("local");
    await admin.ask("PUT", "servers/local/tools/crash/switch", { on: false });
    const before = await stored(admin);
    await released.stop();

    upgrade();
    admin = await Admin.logIn(await startPanel(box));
    assert.partialDeepStrictEqual(await stored(admin), before);
    assert.equal((await admin.server("jira")).switch, "off");
    assert.partialDeepStrictEqual(await environmentOf(box, "local"), { LEVEL: "info", KEY: "fake-key" });
    assert.ok(!namesOf((await box.json("tools local")).tools).includes("crash"));
  });

  upgradeScenario("pins hold back a changed tool, and no other", async (box, upgrade) => {
    const tool = (name, description) => ({ name, description, inputSchema: { type: "object" }, annotations: { readOnlyHint: true } });
    const list = (...tools) => box.write("script.json", { "tools/list": [{ result: { tools } }] });
    const script = list(tool("same", "Stays"), tool("other", "As it once was"));
    await box.use({ m: { ...mock("--script", script), data_args: [script], tools: { hold_changes: true } } });
    await box.run("tools m");

    upgrade();
    list(tool("same", "Stays"), tool("other", "As it is now"));
    assert.deepEqual(namesOf((await box.json("tools m")).tools), ["same"]);
    assertHas(await answering(box, "review", ["y"]), "As it once was", "As it is now");
  });

  upgradeScenario("the audit log and a server's log are read whole, and go on", async (box, upgrade) => {
    await box.use({ m: mock() }, { audit: { path: join(box.stateFolder, "audit.jsonl"), arguments: true }, approvals: { deny: ["m:big"] } });
    for (const [call, status] of [["stderr text=remember", 0], ["fail text=a", 1], ["big", 4]]) await box.run(`call m:${call}`, { status });
    const [audit, summary, logs] = [await box.json("audit"), await box.json("audit --summary"), await box.json("logs m")];
    assert.deepEqual([summary.summary.length, logs.entries.some(({ text }) => text === "remember")], [3, true]);

    upgrade();
    assert.partialDeepStrictEqual(await box.json("audit --summary"), summary);
    assert.partialDeepStrictEqual(await box.json("logs m"), logs);
    await box.run("call m:echo");
    const { entries } = await box.json("audit");
    assert.deepEqual(entries.slice(0, audit.entries.length), audit.entries);
    assert.equal(entries.at(-1).tool, "echo");
  });
});
