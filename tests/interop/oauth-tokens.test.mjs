// Refreshing tokens, and keeping them and other secrets in the vault.
import assert from "node:assert/strict";
import { rmSync, statSync } from "node:fs";
import { basename } from "node:path";
import { setTimeout as delay } from "node:timers/promises";

import { challenge, tokenOf } from "../fixtures/mock-protected-server.mjs";
import { CALL, callUnattended, SIGN_IN_NEEDED, signedIn, signIn, signInFiles, useOAuth } from "./support/oauth.mjs";
import { on, useMock } from "./support/remote.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { assertHas, assertLacks } from "./support/text.mjs";

const lastToken = (server) => tokenOf(server.seen("tools/call").at(-1));
const contents = (box, files) => Object.fromEntries(files.map((file) => [file, box.read(file)]));
const vaultContents = (box) => contents(box, box.filesUnder(`${box.stateFolder}/vault`));
const together = (count, work) => Promise.all(Array.from({ length: count }, work));

suite("refreshing", () => {
  scenario("twenty processes that are refused at once cause one refresh", async (box, t) => {
    const held = [];
    const holdRefusals = (exchange) => {
      if (!tokenOf(exchange) || exchange.grant || held.length === 20) return false;
      if (held.push(exchange) === 20) held.forEach((each) => challenge(each, 401, { error: "invalid_token" }));
      return true;
    };
    const server = { kind: "stateless", fault: holdRefusals };
    const { authority } = await signedIn(box, t, { server, entry: { protocol: "2026-07-28" } });
    authority.expireAccessTokens();
    await together(20, () => callUnattended(box));
    assert.equal(authority.seen("refresh_token").length, 1);
    authority.expireAccessTokens();
    await callUnattended(box);
  });

  scenario("processes that find the token past its time cause one refresh", async (box, t) => {
    const fault = on("refresh_token", () => delay(300));
    const { authority } = await signedIn(box, t, { authority: { lifetime: 2, fault } });
    authority.options.lifetime = 3600;
    await delay(2000);
    const earlier = authority.seen("refresh_token").length;
    await together(5, () => callUnattended(box));
    assert.equal(authority.seen("refresh_token").length, earlier + 1);
  });

  for (const rotates of [true, false]) {
    scenario(`unattended commands outlive short tokens, ${rotates ? "with" : "without"} rotation`, async (box, t) => {
      const { server, opened } = await signedIn(box, t, { authority: { lifetime: 2, rotates } });
      for (let round = 0; round < 2; round++) {
        const before = lastToken(server);
        await delay(2000);
        await callUnattended(box);
        assert.notEqual(lastToken(server), before);
      }
      assert.equal(opened().length, 1);
    });
  }

  scenario("a revoked grant needs a person, and is not tried again", async (box, t) => {
    const { authority, opened } = await signedIn(box, t);
    authority.revokeGrants();
    await box.error(CALL, SIGN_IN_NEEDED);
    await box.error(CALL, SIGN_IN_NEEDED);
    assert.deepEqual([opened().length, authority.seen("refresh_token").length], [1, 1]);
    await signIn(box);
  });

  scenario("a provider's outage keeps the sign-in, and opens no browser", async (box, t) => {
    const { authority, opened } = await signedIn(box, t);
    authority.expireAccessTokens();
    const outages = [
      (exchange) => exchange.send(503, "<h1>Back soon</h1>"),
      (exchange) => exchange.send(500, { error: "server_error" }),
      (exchange) => exchange.send(429),
      (exchange) => exchange.response.destroy(),
    ];
    for (const outage of outages) {
      authority.options.fault = on("refresh_token", outage);
      await box.error(`--login ${CALL}`, 3);
    }
    authority.options.fault = undefined;
    await callUnattended(box);
    assert.equal(opened().length, 1);
  });

  scenario("SIGKILL at any moment of a refresh leaves the vault readable and unlocked", async (box, t) => {
    // A single-use token whose successor died with the process is lost to any client, so these are reusable.
    const { authority } = await signedIn(box, t, { authority: { rotates: false } });
    for (let moment = 0; moment < 30; moment++) {
      authority.expireAccessTokens();
      const child = box.start(CALL);
      const killLater = ({ response }) => {
        if (moment === 0) return child.kill("SIGKILL");
        response.on("finish", () => {
          // Timers are too coarse to land inside a write.
          Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, moment ** 2 / 100);
          child.kill("SIGKILL");
        });
      };
      authority.options.fault = on("refresh_token", killLater);
      await child.ends("SIGKILL");
      assertHas(JSON.stringify(JSON.parse(box.read(signInFiles(box)[0]))), "refresh-");
    }
    authority.options.fault = undefined;
    await callUnattended(box);
  });
});

suite("the vault", () => {
  scenario("a sign-in is one private file, named for its host, and deleting it starts afresh", async (box, t) => {
    await signedIn(box, t);
    const [file, ...others] = signInFiles(box);
    assert.deepEqual(others, []);
    assertHas(basename(file), "127.0.0.1");
    assert.equal(statSync(file).mode & 0o777, 0o600);
    rmSync(file);
    await box.error(CALL, SIGN_IN_NEEDED);
    await signIn(box);
  });

  scenario("a project's server does not use the user's sign-in", async (box, t) => {
    const { server } = await signedIn(box, t);
    const usersToken = lastToken(server);
    box.write("tenon.yaml", { servers: { p: { url: server.url, auth: "oauth" } } });
    await box.trust("p");
    server.exchanges.length = 0;
    await box.error("call p:echo", SIGN_IN_NEEDED);
    await box.run("--login call p:echo");
    assert.ok(!server.exchanges.map(tokenOf).includes(usersToken));
    await box.run("logout p");
    await callUnattended(box);
    assert.equal(lastToken(server), usersToken);
  });

  scenario("each profile has a sign-in of its own", async (box, t) => {
    const { server } = await signedIn(box, t);
    const usual = lastToken(server);
    await box.use({ m: { url: server.url, auth: "oauth" } }, { profiles: { other: {} } });
    await box.error(`--profile other ${CALL}`, SIGN_IN_NEEDED);
    await box.run(`--profile other --login ${CALL}`);
    const other = lastToken(server);
    assert.notEqual(other, usual);
    await callUnattended(box);
    assert.equal(lastToken(server), usual);
    await callUnattended(box, { env: { TENON_PROFILE: "other" } });
    assert.equal(lastToken(server), other);
  });

  scenario("a secret is set, listed, sent in a header and removed", async (box, t) => {
    const server = await useMock(box, t, { entry: { headers: { Authorization: "Bearer ${secret:api-key}" } } });
    assertHas((await box.run(CALL, { status: 2 })).stderr, "api-key", "secret set");
    await box.run("secret set api-key", { input: "value-of-the-key\n" });
    assertHas(await box.text("secret list"), "api-key");
    for (const args of ["secret list", "--json secret list", "show m", `-v ${CALL}`]) {
      assertLacks((await box.run(args)).output, "value-of-the-key");
    }
    assert.equal(lastToken(server), "value-of-the-key");
    await box.run("secret remove api-key");
    assertLacks(await box.text("secret list"), "api-key");
    await box.error(CALL, 2);
  });

  scenario("a key encrypts what is there, and a wrong or missing one destroys nothing", async (box, t) => {
    const { authority, opened } = await signedIn(box, t);
    await box.run("secret set api-key", { input: "value-of-the-key" });
    const env = { TENON_VAULT_KEY: "the right key" };
    await callUnattended(box, { env });
    const sealed = vaultContents(box);
    assertLacks(JSON.stringify(sealed), "value-of-the-key", ...authority.secrets);

    for (const key of ["a wrong key", ""]) {
      for (const args of [`--login ${CALL}`, "--login login m", "logout m", "secret set x", "secret remove api-key"]) {
        const { stderr } = await box.run(args, { status: 2, input: "x", env: { TENON_VAULT_KEY: key } });
        assertHas(stderr, "TENON_VAULT_KEY");
      }
    }
    assert.deepEqual(vaultContents(box), sealed);
    await callUnattended(box, { env });
    assert.equal(opened().length, 1);
  });

  scenario("no token, code or client secret is printed or logged, even when a server quotes it", async (box, t) => {
    const client_secret = "secret-of-the-client";
    let quotes = false;
    const { authority } = await useOAuth(box, t, {
      authority: { clients: { mine: { client_secret } } },
      server: { fault: on("tools/call", (call) => quotes && call.send(400, `Bad request from ${tokenOf(call)}`)) },
      auth: { client_id: "mine", client_secret },
    });
    let printed = "";
    const run = async (args, status) => (printed += (await box.run(`-v ${args}`, { status })).output);

    await run(`--login ${CALL}`);
    authority.expireAccessTokens();
    for (const args of [CALL, "list", "show m", "status", "info m", "test m", "--json test m"]) await run(args);
    quotes = true;
    await run(CALL, 3);
    authority.expireAccessTokens();
    const quote = (exchange) => exchange.send(500, `Failed on ${exchange.params.refresh_token} for ${client_secret}`);
    authority.options.fault = on("refresh_token", quote);
    await run(CALL, 3);
    for (const args of ["logs m", "logout m"]) await run(args);

    const written = box.filesUnder(box.root).filter((file) => !file.includes("/vault/") && file !== box.userFile);
    assertLacks(printed + JSON.stringify(contents(box, written)), client_secret, ...authority.secrets);
  });
});
