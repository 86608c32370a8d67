// The ways in and out, and what happens when nobody is there to sign in.
import assert from "node:assert/strict";

import { challenge } from "../fixtures/mock-protected-server.mjs";
import {
  CALL,
  callbackFor,
  callUnattended,
  SIGN_IN_NEEDED,
  signedIn,
  signIn,
  signInFiles,
  useOAuth,
  wording,
} from "./support/oauth.mjs";
import { on } from "./support/remote.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { mock, Recording } from "./support/servers.mjs";
import { assertHas, assertLacks, CTRL_C, ESC } from "./support/text.mjs";
import { until } from "./support/wait.mjs";

async function printedUrl(child) {
  const url = /(http:\S+\/authorize\?\S+)\s/;
  await child.sees(url);
  return child.output.match(url)[1];
}

const reportedUrl = async (box) => (await box.json("test m", { status: SIGN_IN_NEEDED })).sign_in_url;
const withWrongState = (address) => address.replace("state=", "state=x");

suite("the browser", () => {
  for (const kind of ["handshake", "stateless", "sse"]) {
    scenario(`it opens for the first command on a terminal, and never again (${kind})`, async (box, t) => {
      const { opened } = await useOAuth(box, t, { server: { kind }, entry: { auth: "oauth" } });
      assertHas((await box.terminal(CALL).ends()).output, "hello");
      await box.terminal(CALL).ends();
      await callUnattended(box);
      assert.equal(opened().length, 1);
    });
  }

  scenario("the person refuses", async (box, t) => {
    const fault = on("authorize", (exchange) => exchange.refuse("access_denied", `Not ${ESC}[2Jtoday`));
    const { opened } = await useOAuth(box, t, { authority: { fault } });
    const { stderr } = await box.run(`--login ${CALL}`, { status: SIGN_IN_NEEDED });
    assertHas(stderr, "access_denied", "today");
    assertLacks(stderr, ESC);
    assert.equal(opened().length, 1);
  });

  scenario("a callback with the wrong state is turned away, and the right one still counts", async (box, t) => {
    const { authority } = await useOAuth(box, t);
    const login = box.start("--login login m --no-browser");
    const callback = await callbackFor(await printedUrl(login));
    assert.equal((await fetch(withWrongState(callback))).ok, false);
    assert.deepEqual(authority.seen("authorization_code"), []);
    assert.equal((await fetch(callback)).ok, true);
    await login.ends();
    await callUnattended(box);
  });

  scenario("an address that is not for the web is neither opened nor offered", async (box, t) => {
    const { authority, opened } = await useOAuth(box, t);
    box.env.HTTP_PROXY = authority.origin; // Whatever is sent to the name under .test ends at the mock.
    const plainHttp = `${authority.origin.replace("127.0.0.1", "sign-in.test")}/authorize`;
    for (const address of [`file://${box.write("page", "")}`, "javascript:void(0)", "app://x", "--flag", plainHttp]) {
      authority.options.metadata = () => ({ authorization_endpoint: address });
      assertHas(wording(await box.error(`--login ${CALL}`, SIGN_IN_NEEDED)), "https");
      assert.ok(!(await reportedUrl(box)));
    }
    assert.deepEqual(opened(), []);
  });

  scenario("the address is one argument, and no shell reads it", async (box, t) => {
    const metadata = ({ url }) => ({ authorization_endpoint: `${url}/authorize?x=';$(touch$IFS'marker');'` });
    const { authority, opened } = await signedIn(box, t, { authority: { metadata } });
    assert.deepEqual(
      opened().map((args) => args.length),
      [1],
    );
    assert.equal(authority.seen("authorize")[0].params.x, "';$(touch$IFS'marker');'");
    assert.ok(!box.exists("marker") && !box.exists(`${box.home}/marker`));
  });
});

suite("with no browser", () => {
  scenario("with no terminal the status is 5, and nothing waits or opens", async (box, t) => {
    const { authority, opened } = await useOAuth(box, t);
    // Its input stays open, so a command that read from it would not end.
    for (const args of [CALL, "tools m", "info m"]) await box.start(args).ends(SIGN_IN_NEEDED);
    const error = await box.error(CALL, SIGN_IN_NEEDED);
    assert.deepEqual([error.server, error.stage], ["m", "sign-in"]);
    assertHas(error.hint, "tenon login");
    assert.deepEqual([opened(), authority.seen("authorize")], [[], []]);
  });

  scenario("a 401 means sign-in for an entry with only a URL, and is no reason to try SSE", async (box, t) => {
    const fault = on("GET", (exchange) => exchange.send(405));
    const { server } = await useOAuth(box, t, { server: { fault }, entry: { auth: undefined } });
    assertLacks(wording(await box.error(CALL, SIGN_IN_NEEDED)), "HTTP 405");
    assert.deepEqual(server.seen("GET"), []);
    await signIn(box);
    await callUnattended(box);
  });

  scenario("test reports a sign-in URL, which login --callback finishes once", async (box, t) => {
    const { authority, opened } = await useOAuth(box, t);
    const callback = await callbackFor(await reportedUrl(box));
    const finish = (address, status) => box.run(["login", "m", "--callback", address], { status });
    assertHas((await finish(withWrongState(callback), SIGN_IN_NEEDED)).stderr, "state");
    assert.deepEqual(authority.seen("authorization_code"), []);
    await finish(callback, 0);
    await finish(callback, SIGN_IN_NEEDED);
    assert.equal((await box.json("test m")).reachable, true);
    assert.deepEqual(opened(), []);
  });

  scenario("a callback is pasted on a terminal", async (box, t) => {
    const { opened } = await useOAuth(box, t);
    const login = box.terminal("login m --no-browser");
    const callback = await callbackFor(await printedUrl(login));
    await login.sees(/paste/i);
    login.type(` ${callback} \n`);
    await login.ends();
    await callUnattended(box);
    assert.deepEqual(opened(), []);
  });

  scenario("Ctrl-C ends the wait", async (box, t) => {
    await useOAuth(box, t);
    const login = box.terminal("login m --no-browser");
    await printedUrl(login);
    login.type(CTRL_C);
    await login.ends(130);
  });

  scenario("the device flow shows a code and polls until it is entered", async (box, t) => {
    const { authority } = await useOAuth(box, t);
    const login = box.terminal("login m --device");
    await login.sees(/WDJB-MJHT/);
    await until("a poll", () => authority.exchanges.some(({ params }) => params.device_code));
    authority.enterUserCode("WDJB-MJHT");
    assertHas((await login.ends()).output, `${authority.url}/activate`);
    assertLacks(login.output, ...authority.secrets);
    await callUnattended(box);
  });

  scenario("client credentials need nobody", async (box, t) => {
    const { authority, opened } = await useOAuth(box, t, {
      authority: { clients: { job: { client_secret: "s3cret" } } },
      auth: { grant: "client_credentials", client_id: "job", client_secret: "s3cret" },
    });
    await callUnattended(box);
    authority.expireAccessTokens();
    await callUnattended(box);
    assert.deepEqual([opened(), authority.seen("client_credentials").length], [[], 2]);
  });

  scenario("OAuth on a stdio server is a config error", async (box) => {
    const recording = new Recording(box);
    box.configure({ servers: { m: { ...recording.of(mock()), auth: "oauth" } } });
    assert.match((await box.run(CALL, { status: 2 })).stderr, /auth.*(stdio|url|command)/is);
    assert.equal(recording.starts, 0);
  });
});

suite("scopes", () => {
  const metadata = () => ({ scopes_supported: ["read"] });
  const demand = (exchange, scope) => challenge(exchange, 403, { error: "insufficient_scope", scope });
  const scopesOf = (params) => params.scope.split(" ").sort();

  scenario("a step-up adds the scope that a call lacks, and only with a person there", async (box, t) => {
    const fault = on("tools/call", (call) => !scopesOf(call.grant).includes("write") && demand(call, "write"));
    const { authority, opened } = await useOAuth(box, t, { server: { metadata, fault } });
    await box.run("--login tools m");
    await box.error(CALL, SIGN_IN_NEEDED);
    await box.run("tools m");
    await signIn(box);
    await callUnattended(box);
    const asked = authority.seen("authorize").map(({ params }) => scopesOf(params));
    assert.deepEqual(asked, [["read"], ["read", "write"]]);
    assert.equal(opened().length, 2);
  });

  scenario("a server that always wants one more scope is given up on", async (box, t) => {
    const fault = on("tools/call", (call, server) => demand(call, `more-${server.seen("tools/call").length}`));
    const { opened } = await useOAuth(box, t, { server: { metadata, fault } });
    assertHas(wording(await box.error(`--login ${CALL}`, SIGN_IN_NEEDED)), "scope");
    assert.ok(opened().length >= 2 && opened().length <= 4, `The browser opened ${opened().length} times`);
  });

  for (const status of [401, 403]) {
    scenario(`a ${status} for the probe alone is not blamed on the token`, async (box, t) => {
      const fault = on("server/discover", (probe) => probe.grant && probe.send(status, "Unknown method"));
      const { opened } = await signedIn(box, t, { server: { fault } });
      await callUnattended(box);
      assert.equal(opened().length, 1);
    });
  }
});

suite("logout", () => {
  scenario("it revokes the tokens and forgets them", async (box, t) => {
    const { authority } = await signedIn(box, t);
    const tokens = authority.secrets.filter((secret) => /^(access|refresh)/.test(secret));
    await box.run("logout m");
    assert.ok(authority.seen("revoke").some(({ params }) => params.token === tokens[1]));
    assert.equal(authority.introspect(tokens[0]), undefined);
    for (const file of signInFiles(box)) assertLacks(box.read(file), ...tokens);
    await box.error(CALL, SIGN_IN_NEEDED);
  });

  scenario("it forgets them when revoking fails", async (box, t) => {
    await signedIn(box, t, { authority: { fault: on("revoke", (exchange) => exchange.send(503)) } });
    await box.run("logout m");
    await box.error(CALL, SIGN_IN_NEEDED);
  });
});
