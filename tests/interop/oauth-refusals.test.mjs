// Providers that refuse a client or a refresh token in their own way, or that have forgotten the client.
import assert from "node:assert/strict";

import { CALL, callbackFor, callUnattended, SIGN_IN_NEEDED, signedIn, signIn, useOAuth, wording } from "./support/oauth.mjs";
import { on } from "./support/remote.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { assertHas } from "./support/text.mjs";
import { until } from "./support/wait.mjs";

const MINE = { clients: { mine: { client_secret: "s3cret" } } };
const AS_MINE = { client_id: "mine", client_secret: "s3cret" };

suite("a client's secret", () => {
  const metadata = () => ({ token_endpoint_auth_methods_supported: ["client_secret_basic", "client_secret_post"] });
  const refusing = (isWrong) => (exchange) =>
    exchange.params.grant_type && isWrong(exchange) && exchange.refuse("invalid_client");
  const FAULTS = {
    "needs client_id in the form": refusing(({ params }) => !params.client_id),
    "refuses client_id beside Basic": refusing(({ params, headers }) => params.client_id && headers.authorization),
    "takes the secret only in the form": refusing(({ params }) => !params.client_secret),
  };

  for (const [name, fault] of Object.entries(FAULTS)) {
    scenario(`a registered client is accepted at once by a provider that ${name}`, async (box, t) => {
      const { authority } = await signedIn(box, t, { authority: { metadata, fault } });
      assert.equal(authority.seen("register")[0].params.token_endpoint_auth_method, "client_secret_post");
      assert.equal(authority.seen("authorization_code").length, 1);
    });

    scenario(`a configured client finds and remembers the way of a provider that ${name}`, async (box, t) => {
      const { authority } = await signedIn(box, t, { authority: { ...MINE, metadata, fault }, auth: AS_MINE });
      authority.expireAccessTokens();
      await callUnattended(box);
      assert.equal(authority.seen("refresh_token").length, 1);
    });
  }

  for (const [name, ...answer] of [
    ["a bare 401", 401],
    ["a 401 in other words", 401, { error: "access_denied", error_description: "Unauthorized" }],
    ["a list of missing fields", 422, { detail: [{ loc: ["body", "client_id"], msg: "Field required" }] }],
    ["a 400 in plain text", 400, "Missing client credentials"],
  ]) {
    scenario(`is sent in the form after ${name}`, async (box, t) => {
      const fault = on("authorization_code", (exchange) => !exchange.params.client_secret && exchange.send(...answer));
      await signedIn(box, t, { authority: { ...MINE, metadata, fault }, auth: AS_MINE });
      await callUnattended(box);
    });
  }

  scenario("is not sent in another way after invalid_grant", async (box, t) => {
    const answer = { error: "invalid_grant", error_description: "The token is another client's" };
    const fault = on("refresh_token", (exchange) => exchange.send(401, answer));
    const { authority } = await signedIn(box, t, { authority: { ...MINE, metadata, fault }, auth: AS_MINE });
    authority.expireAccessTokens();
    await box.error(CALL, SIGN_IN_NEEDED);
    assert.equal(authority.seen("refresh_token").length, 1);
  });

  scenario("a method that is set keeps the secret out of the form", async (box, t) => {
    const { authority } = await useOAuth(box, t, {
      authority: { ...MINE, fault: FAULTS["takes the secret only in the form"] },
      auth: { ...AS_MINE, token_endpoint_auth_method: "client_secret_basic" },
    });
    assertHas(wording(await box.error(`--login ${CALL}`, SIGN_IN_NEEDED)), "invalid_client", "auth.client_id");
    assert.ok(authority.exchanges.every(({ params }) => !params.client_secret));
  });
});

suite("a refresh that is refused", () => {
  const DEAD = {
    Slack: [200, { ok: false, error: "invalid_refresh_token" }],
    GitHub: [200, { error: "bad_refresh_token" }],
    Atlassian: [403, { error: "unauthorized_client", error_description: "refresh_token is invalid" }],
    Metabase: [400, { error: "invalid_request", error_description: "The token request is invalid." }],
    "a nested error": [401, { error: { code: "expired", message: "The session is over" } }],
    "a bare message": [422, { message: "no" }],
    "plain text": [400, "Token revoked"],
    "a 403 that names the token": [403, "invalid refresh token"],
    "a 200 that names the token": [200, { ok: false, message: "refresh token expired" }],
  };
  for (const [name, answer] of Object.entries(DEAD)) {
    scenario(`as by ${name} leads to a sign-in, and is not tried again`, async (box, t) => {
      const fault = on("refresh_token", (exchange) => exchange.send(...answer));
      const { authority } = await signedIn(box, t, { authority: { clients: { mine: {} }, fault }, auth: { client_id: "mine" } });
      authority.expireAccessTokens();
      assert.ok((await box.error(CALL, SIGN_IN_NEEDED)).sign_in_url);
      await signIn(box);
      assert.equal(authority.seen("refresh_token").length, 1);
    });
  }

  scenario("for a reason that may pass, or for the settings, keeps the token", async (box, t) => {
    const { authority, opened } = await signedIn(box, t, { authority: MINE, auth: AS_MINE });
    authority.expireAccessTokens();
    for (const [status, ...answer] of [
      [3, 400, { error: "temporarily_unavailable" }],
      [3, 200, { ok: false, error: "ratelimited" }],
      [3, 403, { message: "Forbidden" }],
      [3, 403, { message: "API rate limit exceeded for this client" }],
      [3, 404, { detail: "Not Found" }],
      [3, 403, { error: "access_denied", error_description: "IP address not allowed" }],
      [3, 403, "<html>Checking your browser</html>"],
      [3, 200, "<html>Log in to this network</html>"],
      [SIGN_IN_NEEDED, 401, { error: "invalid_client" }],
      [SIGN_IN_NEEDED, 200, { ok: false, error: "bad_client_secret" }],
      [SIGN_IN_NEEDED, 400, { error: "invalid_target" }],
    ]) {
      authority.options.fault = on("refresh_token", (exchange) => exchange.send(...answer));
      await box.error(`--login ${CALL}`, status);
    }
    authority.options.fault = undefined;
    await callUnattended(box);
    assert.equal(opened().length, 1);
  });
});

suite("a registration that the provider has dropped", () => {
  scenario("is replaced at once if a refresh shows it", async (box, t) => {
    const fault = on("refresh_token", (exchange) => exchange.send(422, { message: "Who is that?" }));
    const { authority } = await signedIn(box, t, { authority: { fault } });
    authority.clients.clear();
    authority.expireAccessTokens();
    await signIn(box);
    assert.equal(authority.seen("register").length, 2);
  });

  scenario("is replaced by the next login if only the browser shows it", async (box, t) => {
    const { authority } = await signedIn(box, t);
    authority.clients.clear();
    const stuck = box.start("--login login m");
    await until("the page about an unknown client", () => authority.seen("authorize").length === 2);
    stuck.kill("SIGKILL");
    await stuck.ends("SIGKILL");
    await box.run("--login login m");
    await callUnattended(box);
  });

  scenario("is replaced by a login after it was in a URL for someone to open", async (box, t) => {
    const fault = on("refresh_token", (exchange) => exchange.refuse("invalid_grant"));
    const { authority } = await signedIn(box, t, { authority: { fault } });
    authority.clients.clear();
    authority.expireAccessTokens();
    await assert.rejects(callbackFor((await box.error(CALL, SIGN_IN_NEEDED)).sign_in_url), /Unknown client/);
    await box.run("--login login m");
    await callUnattended(box);
  });

  scenario("is replaced at once in the device flow", async (box, t) => {
    const fault = (exchange, authority) => void authority.enterUserCode("WDJB-MJHT");
    const { authority } = await useOAuth(box, t, { authority: { fault } });
    await box.run("--login login m --device");
    authority.clients.clear();
    await box.run("--login login m --device");
    await callUnattended(box);
  });
});
