// The ways in which real authorization servers differ, and the settings that meet them.
import assert from "node:assert/strict";

import { MockAuthorizationServer } from "../fixtures/mock-authorization-server.mjs";
import { tokenOf } from "../fixtures/mock-protected-server.mjs";
import {
  CALL,
  callUnattended,
  noRegistration,
  occupyPort,
  SIGN_IN_NEEDED,
  signedIn,
  signIn,
  useOAuth,
  wording,
} from "./support/oauth.mjs";
import { on } from "./support/remote.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { assertHas, assertLacks } from "./support/text.mjs";

const failedSignIn = async (box, status = SIGN_IN_NEEDED) => wording(await box.error(`--login ${CALL}`, status));
const lastParams = (authority, what) => authority.seen(what).at(-1).params;

/** What `name` was in the authorization request, the code's exchange and a refresh. */
async function inEachStep(box, authority, name) {
  authority.expireAccessTokens();
  await callUnattended(box);
  return ["authorize", "authorization_code", "refresh_token"].map((what) => lastParams(authority, what)[name]);
}

suite("resource and audience", () => {
  scenario("a resource that is a bare origin is sent with no slash added", async (box, t) => {
    const metadata = ({ origin }) => ({ resource: origin });
    const { authority, server } = await signedIn(box, t, { server: { metadata } });
    assert.deepEqual(await inEachStep(box, authority, "resource"), Array(3).fill(server.origin));
  });

  scenario("a resource that is another server's is refused", async (box, t) => {
    const metadata = ({ authority }) => ({ resource: `${authority.origin}/mcp` });
    const { authority, opened } = await useOAuth(box, t, { server: { metadata } });
    assertHas(await failedSignIn(box), `${authority.origin}/mcp`);
    assert.deepEqual(opened(), []);
  });

  scenario("a provider that refuses any resource works with resource: false", async (box, t) => {
    const fault = (exchange) => "resource" in exchange.params && exchange.refuse("invalid_target");
    const { authority, configure } = await useOAuth(box, t, { authority: { fault } });
    assertHas(await failedSignIn(box), "invalid_target", "resource");
    await configure({ resource: false });
    await signIn(box);
    assert.deepEqual(await inEachStep(box, authority, "resource"), Array(3).fill(undefined));
  });

  scenario("a configured resource replaces the server's", async (box, t) => {
    const { authority } = await signedIn(box, t, { auth: { resource: "api://Tools" } });
    assert.deepEqual(await inEachStep(box, authority, "resource"), Array(3).fill("api://Tools"));
  });

  scenario("a fresh token that is refused ends the sign-in, and an audience mends it", async (box, t) => {
    const accepts = ({ audience }) => audience === "tools api";
    const { configure, opened } = await useOAuth(box, t, { server: { accepts } });
    assertHas(await failedSignIn(box), "audience");
    assert.equal(opened().length, 1);
    await configure({ audience: "tools api" });
    await signIn(box);
  });

  scenario("extra parameters and scopes arrive as written", async (box, t) => {
    const odd = "a&b=c #+%é";
    const auth = { authorization_params: { login_hint: odd }, token_params: { tenant: odd }, scopes: ["a:b", "c"] };
    const { authority } = await signedIn(box, t, { auth });
    assert.deepEqual(await inEachStep(box, authority, "login_hint"), [odd, undefined, undefined]);
    assert.deepEqual(await inEachStep(box, authority, "tenant"), [undefined, odd, odd]);
    assert.equal(lastParams(authority, "authorize").scope, "a:b c");
  });
});

suite("issuers", () => {
  const MISSTATED = {
    "the bare origin": ({ origin }) => origin,
    "a sibling host": ({ url }) => url.replace("127.0.0.1", "localhost"),
  };
  for (const [name, stated] of Object.entries(MISSTATED)) {
    scenario(`metadata that states ${name} is refused until that issuer is pinned`, async (box, t) => {
      const metadata = (authority) => ({ issuer: stated(authority) });
      const { authority, configure, opened } = await useOAuth(box, t, { authority: { path: "/tenant", metadata } });
      const error = await failedSignIn(box);
      assertHas(error, authority.url, "issuer");
      assertHas(error.replaceAll(authority.url, ""), stated(authority));
      await configure({ issuer: `${authority.origin}/other` });
      await failedSignIn(box);
      assert.deepEqual([opened(), authority.seen("register")], [[], []]);

      await configure({ issuer: stated(authority) });
      await signIn(box);
      authority.expireAccessTokens();
      await callUnattended(box);
    });
  }

  scenario("an issuer with a path is looked for in all three places, in order", async (box, t) => {
    const metadataPath = "/realms/x/.well-known/openid-configuration";
    const { authority } = await signedIn(box, t, { authority: { path: "/realms/x", metadataPath } });
    assert.deepEqual(
      authority.exchanges.slice(0, 3).map(({ path }) => path),
      ["/.well-known/oauth-authorization-server/realms/x", "/.well-known/openid-configuration/realms/x", metadataPath],
    );
  });

  scenario("a callback from another issuer is not redeemed", async (box, t) => {
    const fault = on("authorize", (exchange, { origin }) => void (exchange.issuer = `${origin}/other`));
    const { authority } = await useOAuth(box, t, { authority: { fault } });
    assertHas(await failedSignIn(box), `${authority.origin}/other`);
    assert.deepEqual(authority.seen("authorization_code"), []);
  });

  scenario("when the server changes its issuer, the new one gets nothing of the old one's", async (box, t) => {
    const { authority: old, server } = await signedIn(box, t);
    server.authority = await MockAuthorizationServer.start(t);
    await box.error(CALL, SIGN_IN_NEEDED);
    await signIn(box);
    const received = JSON.stringify(server.authority.exchanges.map(({ params, headers }) => [params, headers]));
    assertLacks(received, ...old.secrets, ...old.clients.keys());
    assert.ok(server.authority.secrets.includes(tokenOf(server.seen("tools/call").at(-1))));
  });

  scenario("a configured client's secret does not follow the server to another issuer", async (box, t) => {
    const clients = { mine: { client_secret: "s3cret" } };
    const auth = { client_id: "mine", client_secret: "s3cret" };
    const { authority: old, server } = await signedIn(box, t, { authority: { clients }, auth });
    server.authority = await MockAuthorizationServer.start(t, { clients });
    assertHas(await failedSignIn(box), old.url, server.authority.url);
    assert.deepEqual(server.authority.exchanges, server.authority.seen("metadata"));
  });

  scenario("the settings for Entra: no PKCE in the metadata, no resource, and no forced consent", async (box, t) => {
    const { authority, configure } = await useOAuth(box, t, {
      authority: {
        path: "/tenant/v2.0",
        metadataPath: "/tenant/v2.0/.well-known/openid-configuration",
        metadata: () => ({ ...noRegistration(), code_challenge_methods_supported: undefined }),
        clients: { mine: {} },
        fault: (exchange) =>
          ("resource" in exchange.params && exchange.refuse("invalid_target")) ||
          (exchange.params.prompt === "consent" && exchange.refuse("consent_required")),
      },
      auth: { client_id: "mine" },
    });
    assertHas(await failedSignIn(box), "PKCE", "auth.issuer");
    await configure({
      client_id: "mine",
      issuer: authority.url,
      callback_host: "localhost",
      scopes: ["api://app/.default", "offline_access"],
      resource: false,
      authorization_params: { prompt: "select_account" },
    });
    await signIn(box);
    assert.deepEqual(await inEachStep(box, authority, "prompt"), ["select_account", undefined, undefined]);
  });
});

suite("clients", () => {
  scenario("a configured client comes first, then a metadata document, then registration", async (box, t) => {
    const metadata = () => ({ client_id_metadata_document_supported: true });
    const { authority, configure } = await useOAuth(box, t, { authority: { metadata, clients: { mine: {} } } });
    const client_metadata_url = `${authority.origin.replace("http", "https")}/client.json`;
    authority.clients.set(client_metadata_url, {});
    const clientWith = async (auth) => {
      await configure(auth);
      await box.run("--login login m");
      return lastParams(authority, "authorize").client_id;
    };
    assert.equal(await clientWith({ client_id: "mine", client_metadata_url }), "mine");
    assert.equal(await clientWith({ client_metadata_url }), client_metadata_url);
    assert.deepEqual(authority.seen("register"), []);
    authority.options.metadata = undefined;
    assert.match(await clientWith({ client_metadata_url }), /^client-/);
  });

  for (const method of ["client_secret_basic", "client_secret_post"]) {
    scenario(`a client's secret goes by ${method}`, async (box, t) => {
      const client_secret = "a:b+c %é";
      const { authority } = await signedIn(box, t, {
        authority: { metadata: noRegistration, clients: { mine: { client_secret } } },
        auth: { client_id: "mine", client_secret, token_endpoint_auth_method: method },
      });
      const posted = method === "client_secret_post" ? client_secret : undefined;
      assert.deepEqual(await inEachStep(box, authority, "client_secret"), [undefined, posted, posted]);
    });
  }

  scenario("with no client and no registration, the error names the setting and the callback", async (box, t) => {
    const { authority, configure, opened } = await useOAuth(box, t, { authority: { metadata: noRegistration } });
    const error = await failedSignIn(box);
    assertHas(error, "client_id");
    assert.match(error, /http:\/\/(127\.0\.0\.1|localhost)\S*\/callback/);
    assert.deepEqual([opened(), authority.seen("register")], [[], []]);
    const { port, release } = await occupyPort(t);
    await release();
    await configure({ callback_host: "localhost", callback_port: port, callback_path: "/back" });
    assertHas(await failedSignIn(box), `http://localhost:${port}/back`);
  });

  scenario("a refused registration is reported with its status and body, and not tried again", async (box, t) => {
    const fault = on("register", (exchange) => exchange.send(403, "Only listed clients"));
    const { authority } = await useOAuth(box, t, { authority: { fault } });
    const error = await failedSignIn(box);
    assertHas(error, "regist", "403", "Only listed clients", "approv");
    assert.deepEqual(
      authority.seen("register").map(({ params }) => params.client_name),
      ["Tenon"],
    );
  });
});

suite("callback addresses", () => {
  scenario("a registration keeps its port, and is replaced when that is busy", async (box, t) => {
    const { authority } = await signedIn(box, t);
    const first = lastParams(authority, "authorize").redirect_uri;
    await box.run("--login login m");
    assert.equal(lastParams(authority, "authorize").redirect_uri, first);
    assert.equal(authority.seen("register").length, 1);

    await occupyPort(t, Number(new URL(first).port));
    await box.run("--login login m");
    assert.notEqual(lastParams(authority, "authorize").redirect_uri, first);
    assert.equal(authority.seen("register").length, 2);
    await callUnattended(box);
  });

  scenario("a pinned host, port and path are used exactly, or fail clearly", async (box, t) => {
    const { port, release } = await occupyPort(t);
    const { opened } = await useOAuth(box, t, {
      authority: { clients: { mine: { redirect_uris: [`http://localhost:${port}/oauth/done`] } } },
      auth: { client_id: "mine", callback_host: "localhost", callback_port: port, callback_path: "/oauth/done" },
    });
    assertHas(await failedSignIn(box), `${port}`, "callback_port");
    assert.deepEqual(opened(), []);
    await release();
    await signIn(box);
  });

  scenario("a callback host that is not loopback is a config error", async (box, t) => {
    await useOAuth(box, t, { auth: { callback_host: "not a loopback host" } });
    assertHas(await failedSignIn(box, 2), "callback_host");
  });
});
