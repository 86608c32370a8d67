// Metadata and answers that are out of place or out of shape, and whose meaning is clear all the same.
import assert from "node:assert/strict";

import { MockAuthorizationServer } from "../fixtures/mock-authorization-server.mjs";
import { MockHttpServer } from "../fixtures/mock-http-server.mjs";
import { tokenOf } from "../fixtures/mock-protected-server.mjs";
import { CALL, callUnattended, SIGN_IN_NEEDED, signedIn, signIn, useOAuth, wording } from "./support/oauth.mjs";
import { on } from "./support/remote.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { assertHas } from "./support/text.mjs";

const ISSUER_METADATA = "/.well-known/oauth-authorization-server";
const failedSignIn = async (box) => wording(await box.error(`--login ${CALL}`, SIGN_IN_NEEDED));
const signInUrl = async (box) => new URL((await box.error(CALL, SIGN_IN_NEEDED)).sign_in_url);

suite("a server with no metadata of its own", () => {
  /** `wellKnown(exchange, authority)` answers at the address of an authorization server's metadata. */
  async function useBareServer(box, context, wellKnown, entry) {
    const { authority, configure, opened } = await useOAuth(box, context);
    const fault = (exchange) => {
      if (exchange.url === ISSUER_METADATA) return wellKnown(exchange, authority);
      if (exchange.url.startsWith("/.well-known/")) return exchange.send(404);
      return !authority.introspect(tokenOf(exchange)) && exchange.send(401, "", { "www-authenticate": "Bearer" });
    };
    const server = await MockHttpServer.start(context, { fault });
    await configure({ client_id: "mine" }, { url: server.url, ...entry });
    authority.clients.set("mine", {});
    return { authority, server, opened };
  }
  const redirectTo = (address) => (exchange, authority) => exchange.send(301, "", { location: address(authority) });

  scenario("may redirect to its provider's, which gets none of its headers", async (box, t) => {
    const redirect = redirectTo(({ origin }) => origin + ISSUER_METADATA);
    const { authority } = await useBareServer(box, t, redirect, { headers: { "X-Key": "for-the-server" } });
    await signIn(box);
    assert.ok(authority.exchanges.every(({ headers }) => !headers["x-key"]));
  });

  scenario("may serve a copy of its provider's, of which only the provider's own is believed", async (box, t) => {
    const copy = (exchange, { metadata }) =>
      exchange.send(200, { ...metadata, revocation_endpoint: `http://${exchange.headers.host}/revoke` });
    const { authority } = await useBareServer(box, t, copy);
    await signIn(box);
    await box.run("logout m");
    assert.equal(authority.seen("revoke").length, 2);
  });

  scenario("may not put a token endpoint of its own under the provider's name", async (box, t) => {
    const copy = (exchange, { metadata }) =>
      exchange.send(200, { ...metadata, token_endpoint: `http://${exchange.headers.host}/token` });
    const { authority, opened } = await useBareServer(box, t, copy);
    assertHas(await failedSignIn(box), authority.url, "auth.issuer");
    assert.deepEqual(opened(), []);
  });

  const DEAD_ENDS = {
    "metadata that is not there": ({ origin }) => `${origin}/.well-known/missing`,
    "an unencrypted address": () => `http://sign-in.test${ISSUER_METADATA}`,
  };
  for (const [name, address] of Object.entries(DEAD_ENDS)) {
    scenario(`has no page guessed for it after a redirect to ${name}`, async (box, t) => {
      const { authority, opened } = await useBareServer(box, t, redirectTo(address));
      // Whatever were sent to the name under .test would end at the mock.
      box.env.HTTP_PROXY = authority.origin;
      assertHas(await failedSignIn(box), "auth.issuer");
      assert.deepEqual([opened(), authority.seen("metadata")], [[], []]);
    });
  }

  scenario("has the paths of 2025-03-26 assumed for it, with a warning", async (box, t) => {
    const { server } = await useBareServer(box, t, redirectTo(({ origin }) => `${origin}/home`));
    assertHas((await box.run(CALL, { status: SIGN_IN_NEEDED })).stderr, "assumed", "auth.issuer");
    const { origin, pathname } = await signInUrl(box);
    assert.equal(origin + pathname, `${server.origin}/authorize`);
  });
});

suite("a sign-in succeeds although", () => {
  const challenging = (header) => (exchange) =>
    !exchange.grant && exchange.send(401, "", { "www-authenticate": header(exchange) });
  const registering = (answer) =>
    on("register", (exchange, authority) => {
      const client = answer(exchange);
      if (!client) return exchange.refuse("invalid_client_metadata");
      authority.clients.set(`${client.client_id}`, client);
      return exchange.send(201, client);
    });
  const listingNoMethods = () => ({ token_endpoint_auth_methods_supported: undefined });

  const CASES = {
    "the server's metadata has no resource": { server: { metadata: () => ({ resource: undefined }) } },
    "the server's metadata has texts in place of lists": {
      server: { metadata: ({ authority }) => ({ authorization_servers: authority.url, scopes_supported: "a b" }), accepts: ({ scope }) => scope === "a b" },
    },
    "the server's metadata lists several resources": {
      server: { metadata: ({ origin }) => ({ resource: [`${origin}/other`, origin] }), accepts: ({ resource }) => new URL(resource).pathname === "/" },
    },
    "the first provider that the server names has no metadata": {
      server: { metadata: ({ authority }) => ({ authorization_servers: [`${authority.url}/gone`, authority.url] }) },
    },
    "the challenge names metadata that may not be fetched": {
      server: { fault: challenging(() => 'Bearer resource_metadata="file:///metadata"') },
    },
    "the challenge has no scheme": {
      server: { fault: challenging(() => 'scope="asked"'), accepts: ({ scope }) => scope === "asked" },
    },
    "the provider hangs up at the first well-known address": {
      authority: { metadataPath: "/.well-known/openid-configuration", fault: on(ISSUER_METADATA, ({ response }) => response.destroy()) },
    },
    "the revocation endpoint is no URL": { authority: { metadata: () => ({ revocation_endpoint: "none" }) } },
    "the client's ID is a number": { authority: { fault: registering(() => ({ client_id: 7 })) } },
    "the client gets a secret and a method that Tenon lacks": {
      authority: { fault: registering(() => ({ client_id: "c", client_secret: "s3cret", token_endpoint_auth_method: "other" })) },
    },
    "the provider lists no methods and takes no public client": {
      authority: {
        metadata: listingNoMethods,
        fault: registering(({ params }) => params.token_endpoint_auth_method !== "none" && { client_id: "c", client_secret: "s3cret" }),
      },
    },
  };
  for (const [name, options] of Object.entries(CASES)) {
    scenario(name, async (box, t) => {
      const { server } = await signedIn(box, t, options);
      assert.ok(options.server?.accepts?.(server.seen("tools/call").at(-1).grant) ?? true);
    });
  }

  scenario("the provider's metadata has moved to another origin", async (box, t) => {
    const { authority } = await useOAuth(box, t);
    const mirror = await MockAuthorizationServer.start(t, { metadata: () => authority.metadata });
    const location = mirror.origin + ISSUER_METADATA;
    authority.options.fault = on("metadata", ({ response }) => response.writeHead(302, { location }).end());
    await signIn(box);
    mirror.options.metadata = undefined;
    assertHas(wording(await box.error("--login login m", SIGN_IN_NEEDED)), mirror.url, "auth.issuer");
  });

  scenario("the token comes as a form", async (box, t) => {
    const asForm = (exchange) => {
      const headers = { "content-type": "application/x-www-form-urlencoded" };
      exchange.send = (status, body) => exchange.response.writeHead(status, headers).end(`${new URLSearchParams(body)}`);
    };
    const { authority } = await signedIn(box, t, { authority: { fault: on("authorization_code", asForm) } });
    authority.expireAccessTokens();
    await callUnattended(box);
  });
});

suite("a refresh token is asked for", () => {
  // No page is opened: the commands have no person, and only report the address.
  const at = (authorization_endpoint) => ({ metadata: () => ({ authorization_endpoint }) });
  const asked = async (box, ...names) => {
    const { searchParams } = await signInUrl(box);
    return names.map((name) => searchParams.get(name));
  };

  scenario("in Google's way, unless the settings say otherwise", async (box, t) => {
    const { configure } = await useOAuth(box, t, { authority: at("https://accounts.google.com/o/oauth2/v2/auth") });
    assert.deepEqual(await asked(box, "access_type", "prompt"), ["offline", "consent"]);
    await configure({ authorization_params: { access_type: "", prompt: "select_account" } });
    assert.deepEqual(await asked(box, "access_type", "prompt"), [null, "select_account"]);
  });

  scenario("in Dropbox's way", async (box, t) => {
    await useOAuth(box, t, { authority: at("https://www.dropbox.com/oauth2/authorize") });
    assert.deepEqual(await asked(box, "token_access_type", "access_type"), ["offline", null]);
  });
});
