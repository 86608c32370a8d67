// Whose token a server gets: after another login or a logout, with two entries at one URL, and after an upgrade.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { rmSync } from "node:fs";
import { dirname, join } from "node:path";

import { toolResult } from "../fixtures/mock-http-server.mjs";
import { tokenOf } from "../fixtures/mock-protected-server.mjs";
import { Agent, ERAS, UNGUARDED } from "./support/agents.mjs";
import { startGateway } from "./support/gateway.mjs";
import { callbackFor, SIGN_IN_NEEDED, signInFiles, useOAuth } from "./support/oauth.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { assertHas } from "./support/text.mjs";
import { until } from "./support/wait.mjs";

/**
 * A server whose tool `echo` answers with the account of the token, and which lists a tool of that name too.
 * Gives both mocks, `login(server, account)`, and `use(entries)` to put several entries at its URL.
 */
async function useAccounts(box, context, { authority: options, entry } = {}) {
  let atBrowser;
  const noteAccount = (exchange) => void (exchange.what === "authorize" && (exchange.params.account = atBrowser));
  const fault = (exchange) => {
    const { grant, what, message } = exchange;
    if (grant && what === "tools/call") return exchange.send(200, toolResult(message.id, grant.account));
    if (!grant || what !== "tools/list") return false;
    const tools = ["echo", grant.account].map((name) => ({ name, inputSchema: { type: "object" } }));
    return exchange.send(200, { jsonrpc: "2.0", id: message.id, result: { tools } });
  };
  const { authority, server } = await useOAuth(box, context, {
    authority: { ...options, fault: noteAccount },
    server: { kind: "handshake", fault },
  });
  const use = (entries) => {
    const whole = Object.entries(entries).map(([name, more]) => [name, { url: server.url, auth: "oauth", ...more }]);
    return box.use(Object.fromEntries(whole), UNGUARDED);
  };
  await use({ m: entry });
  const sitAtBrowser = (account) => (atBrowser = account);
  const login = (name, account) => (sitAtBrowser(account), box.run(`--login login ${name}`));
  return { authority, server, use, login, sitAtBrowser };
}

const accountOf = (box, name, flags = "") => box.text(`${flags} call ${name}:echo`.trim());
const isSignedOut = (box, name) => box.error(`call ${name}:echo`, SIGN_IN_NEEDED);
const serversTools = async (agent) => (await agent.toolNames()).filter((name) => name.startsWith("m__"));
const withoutRevocation = { metadata: () => ({ revocation_endpoint: undefined }) };

suite("a process that stays up", () => {
  for (const era of ERAS) {
    scenario(`a gateway follows a login and a logout with its next call (${era})`, async (box, t) => {
      const { login, server } = await useAccounts(box, t, { authority: withoutRevocation });
      await login("m", "first");
      const agent = await Agent.connect(box, t, { era, ...(await startGateway(box)) });
      await agent.watchLists();
      assert.deepEqual(await serversTools(agent), ["m__echo", "m__first"]);
      assert.equal(await agent.text("m__echo"), "first");
      const session = () => server.seen("tools/call").at(-1).headers["mcp-session-id"];
      const firstSession = session();

      await login("m", "second");
      assert.equal(await agent.text("m__echo"), "second");
      assert.notEqual(session(), firstSession);
      await agent.hears("tools/list_changed");
      assert.deepEqual(await serversTools(agent), ["m__echo", "m__second"]);

      await box.run("logout m");
      assertHas(await agent.failure("m__echo"), "tenon login m");
      await login("m", "third");
      assert.equal(await agent.text("m__echo"), "third");
    });
  }

  scenario("a gateway hears of a sign-in that another command's call made", async (box, t) => {
    const { sitAtBrowser } = await useAccounts(box, t);
    const agent = await Agent.connect(box, t, await startGateway(box));
    assert.ok(!(await agent.toolNames()).includes("m__echo"));
    await agent.toolNames();
    const before = agent.heard("tools/list_changed").length;
    sitAtBrowser("first");
    await accountOf(box, "m", "--login");
    await agent.hears("tools/list_changed", before + 1);
    await until("the server's tools", async () => (await agent.toolNames()).includes("m__first"));
  });

  scenario("a daemon follows a login and a logout", async (box, t) => {
    const { login, server } = await useAccounts(box, t, { authority: withoutRevocation, entry: { keep_alive: true } });
    await login("m", "first");
    assert.deepEqual([await accountOf(box, "m"), await accountOf(box, "m")], ["first", "first"]);
    assert.equal(server.seen("initialize").length, 1);
    await login("m", "second");
    assert.deepEqual([await accountOf(box, "m"), await accountOf(box, "m")], ["second", "second"]);
    assert.equal(server.seen("initialize").length, 2);
    await box.run("logout m");
    await isSignedOut(box, "m");
  });

  scenario("a refresh, here or in another process, reloads nothing and keeps the session", async (box, t) => {
    const { login, authority, server } = await useAccounts(box, t);
    await login("m", "first");
    const gateway = await startGateway(box, ["-v"]);
    const agent = await Agent.connect(box, t, gateway);
    await agent.toolNames();
    const sessions = new Set();
    for (const refresh of [() => agent.text("m__echo"), () => accountOf(box, "m")]) {
      authority.expireAccessTokens();
      await refresh();
      await agent.toolNames(); // A listing has the gateway look at its files.
      assert.equal(await agent.text("m__echo"), "first");
      sessions.add(server.seen("tools/call").at(-1).headers["mcp-session-id"]);
    }
    assert.deepEqual([authority.seen("refresh_token").length, sessions.size], [2, 1]);
    assert.deepEqual(agent.heard("tools/list_changed"), []);
    assert.doesNotMatch(gateway.child.stderr, /reloaded/);
    await login("m", "second");
    await gateway.child.sees(/reloaded/);
  });

  scenario("a login for another profile reloads nothing", async (box, t) => {
    const { login } = await useAccounts(box, t);
    box.amend({ profiles: { other: {} } });
    await login("m", "first");
    const gateway = await startGateway(box, ["-v"]);
    const agent = await Agent.connect(box, t, gateway);
    await agent.toolNames();
    await login("m --profile other", "second");
    assert.deepEqual(await serversTools(agent), ["m__echo", "m__first"]);
    assert.doesNotMatch(gateway.child.stderr, /reloaded/);
  });
});

scenario("a renamed server needs a new sign-in", async (box, t) => {
  const { login, use } = await useAccounts(box, t);
  await login("m", "first");
  await use({ renamed: {} });
  await isSignedOut(box, "renamed");
  await login("renamed", "second");
  assert.equal(await accountOf(box, "renamed"), "second");
});

suite("two entries with one URL", () => {
  scenario("each has an account of its own", async (box, t) => {
    const { login, use, authority } = await useAccounts(box, t);
    await use({ work: {}, home: {} });
    await login("work", "first");
    await isSignedOut(box, "home");
    await login("home", "second");
    authority.expireAccessTokens();
    assert.deepEqual([await accountOf(box, "work"), await accountOf(box, "home")], ["first", "second"]);
    await box.run("logout home");
    await isSignedOut(box, "home");
    assert.equal(await accountOf(box, "work"), "first");
  });
});

suite("a sign-in that the first release stored", () => {
  /** Signs in as "old", and leaves the file as that release did: named for the URL alone, and with no notes. */
  async function useOldSignIn(box, context, entries) {
    const setting = await useAccounts(box, context);
    await setting.login("m", "old");
    const [file] = signInFiles(box);
    const { url } = setting.server;
    const hash = createHash("sha256").update(JSON.stringify([url, "", ""])).digest("hex").slice(0, 16);
    const old = join(dirname(file), `127.0.0.1_${new URL(url).port}+${hash}.json`);
    box.write(old, { version: 1, value: JSON.parse(box.read(file)).value }, 0o600);
    rmSync(file);
    await setting.use(entries);
    return { ...setting, old };
  }

  scenario("serves each entry at its URL, through refreshes that spend no token twice", async (box, t) => {
    const { authority, old } = await useOldSignIn(box, t, { work: {}, home: {} });
    for (const name of ["work", "home", "work"]) {
      authority.expireAccessTokens();
      assert.equal(await accountOf(box, name), "old");
    }
    assert.deepEqual([signInFiles(box), authority.seen("authorize").length], [[old], 1]);
  });

  scenario("is replaced by a login, also in a running gateway, and does not return after a logout", async (box, t) => {
    const { login, old } = await useOldSignIn(box, t, { m: {} });
    const agent = await Agent.connect(box, t, await startGateway(box));
    assert.equal(await agent.text("m__echo"), "old");
    await login("m", "new");
    assert.deepEqual([await agent.text("m__echo"), box.exists(old)], ["new", false]);
    await box.run("logout m");
    await isSignedOut(box, "m");
  });

  scenario("outlasts a login that fails", async (box, t) => {
    const { authority } = await useOldSignIn(box, t, { m: {} });
    authority.options.fault = (exchange) => exchange.what === "authorize" && exchange.refuse("access_denied");
    await box.run("--login login m", { status: SIGN_IN_NEEDED });
    assert.equal(await accountOf(box, "m"), "old");
  });

  scenario("stays with the other entry when one signs in and out", async (box, t) => {
    const { login } = await useOldSignIn(box, t, { work: {}, home: {} });
    await login("home", "new");
    assert.deepEqual([await accountOf(box, "work"), await accountOf(box, "home")], ["old", "new"]);
    await box.run("logout home");
    await isSignedOut(box, "home");
    assert.equal(await accountOf(box, "work"), "old");
  });

  scenario("is revoked by the last entry that signs out", async (box, t) => {
    const { authority, server } = await useOldSignIn(box, t, { work: {}, home: {} });
    assertHas((await box.run("logout home")).stderr, "not revoked", "work");
    await isSignedOut(box, "home");
    assert.equal(await accountOf(box, "work"), "old");
    const token = tokenOf(server.seen("tools/call").at(-1));
    await box.run("logout work");
    assert.equal(authority.introspect(token), undefined);
    await isSignedOut(box, "work");
  });

  for (const [what, other] of [
    ["an Authorization header", { auth: undefined, headers: { authorization: "Bearer personal" } }],
    ["no auth", { auth: "none" }],
  ]) {
    scenario(`is not kept for an entry with ${what}`, async (box, t) => {
      const { authority, server, old } = await useOldSignIn(box, t, { m: {}, other });
      assert.equal(await accountOf(box, "m"), "old");
      const token = tokenOf(server.seen("tools/call").at(-1));
      await box.run("logout m");
      assert.deepEqual([authority.introspect(token), box.exists(old)], [undefined, false]);
    });
  }

  scenario("is not discarded by an entry with other settings", async (box, t) => {
    const { sitAtBrowser } = await useOldSignIn(box, t, { work: {}, home: { auth: { scheme: "oauth", scopes: "x" } } });
    sitAtBrowser("new");
    const callback = await callbackFor((await isSignedOut(box, "home")).sign_in_url);
    assert.equal(await accountOf(box, "work"), "old");
    await box.run(["login", "home", "--callback", callback]);
    assert.deepEqual([await accountOf(box, "work"), await accountOf(box, "home")], ["old", "new"]);
  });
});
