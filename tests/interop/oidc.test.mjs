// Signing in to the real oidc-provider, through headless Chromium.
import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { rmSync, statSync } from "node:fs";

import { SCOPE } from "../fixtures/authorization-server.mjs";
import { suite } from "./support/sandbox.mjs";
import { signInScenario } from "./support/sign-in.mjs";
import { assertHas, assertLacks, CTRL_C } from "./support/text.mjs";
import { until } from "./support/wait.mjs";

const CALL = "call m:whoami";
const SIGN_IN_NEEDED = { status: 5 };
const CROWD = 20;
const PRINTED_URL = /open:\s+(http\S+)\s/;
const PASTE_PROMPT = /\(not shown\): /;

const statuses = (exchanges) => exchanges.map(({ status }) => status);

const MACHINE = { client_id: "robot", grant_types: ["client_credentials"], response_types: [], scope: SCOPE };
const AS_MACHINE = { scheme: "oauth", grant: "client_credentials", client_id: "robot" };
const CLIENT_SECRET = "needs form+encoding: 100%&more";

/** Twenty calls at once all succeed, and the provider sees one refresh. */
async function assertCrowdRefreshesOnce(world) {
  const { authority } = world;
  const earlier = authority.grants("refresh_token").length;
  authority.slownessMs = 500;
  const calls = Array.from({ length: CROWD }, () => world.whoami("--timeout 60"));
  assert.deepEqual(await Promise.all(calls), Array(CROWD).fill("alice"));
  assert.deepEqual(statuses(authority.grants("refresh_token").slice(earlier)), [200]);
}

for (const transport of ["http", "sse"]) {
  suite(`over ${transport}`, () => {
    const check = (name, body, setup) => signInScenario(name, { transport, ...setup }, body);

    check("the first command registers and opens the browser, and later ones never do", async (world) => {
      const { authority, server } = world;
      const first = await world.run(`${CALL} --login`);
      assert.equal(first.stdout, "alice\n");
      assertHas(first.stderr, world.opened[0]);
      assertLacks((await world.firstLanding()).text, "ERR_");
      assert.deepEqual(statuses(authority.requestsTo("registration")), [201]);
      assert.equal(authority.grants("authorization_code")[0].params.resource, server.url);
      assert.equal(statSync(world.signInFiles[0]).mode & 0o777, 0o600);

      const refusals = server.refusals;
      assert.equal(await world.whoami(), "alice");
      assert.equal(await world.whoami("--login"), "alice");
      assert.equal(JSON.parse((await world.run("info m --json")).stdout).transport, transport);
      assert.equal(world.opened.length, 1);
      assert.equal(authority.requestsTo("token").length, 1);
      assert.equal(server.refusals, refusals);
    });

    check("tokens are refreshed silently, each time with the newest refresh token", async (world) => {
      const { authority } = world;
      await world.loginUntilExpiry();
      for (let round = 0; round < 3; ++round) {
        const spent = authority.tokens.refresh_token;
        assert.equal(await world.whoami(), "alice");
        assert.equal(authority.grants("refresh_token").at(-1).params.refresh_token, spent);
        assert.notEqual(authority.tokens.refresh_token, spent);
        await authority.withdraw("AccessToken");
      }
      assert.equal(world.opened.length, 1);

      await authority.withdraw("RefreshToken");
      assertHas((await world.run(CALL, SIGN_IN_NEEDED)).stderr, "tenon login m");
    });

    check("twenty processes share one refresh, of an expired token and of a refused one", async (world) => {
      await world.loginUntilExpiry();
      await assertCrowdRefreshesOnce(world);

      await world.authority.withdraw("AccessToken");
      world.server.refuseTogether(CROWD);
      await assertCrowdRefreshesOnce(world);
      assert.equal(world.opened.length, 1);
    });

    check("the device flow shows a code, and its tokens can be refreshed", async (world) => {
      const login = world.start("login m --device --no-browser");
      const shownCode = /enter the code (\S+)\n/;
      await login.sees(shownCode);
      const [url, code] = [PRINTED_URL, shownCode].map((pattern) => login.stderr.match(pattern)[1]);
      assertHas((await world.browseElsewhere(url, "--code", code)).text, "Sign-in Success");
      await login.ends();
      assert.equal(await world.whoami(), "alice");
      await world.authority.withdraw("AccessToken");
      assert.equal(await world.whoami(), "alice");
      assert.deepEqual(world.opened, []);
    });

    check(
      "client credentials by secret need no person",
      async (world) => {
        assert.equal(await world.whoami(), "robot");
        assert.equal(await world.whoami(), "robot");
        assert.deepEqual(statuses(world.authority.grants("client_credentials")), [200]);
        assert.deepEqual(world.opened, []);
      },
      {
        clients: [{ ...MACHINE, client_secret: CLIENT_SECRET }],
        secrets: { robot: CLIENT_SECRET },
        auth: { ...AS_MACHINE, client_secret: "${secret:robot}" },
      },
    );

    for (const [algorithm, ...kind] of [
      ["ES256", "ec", { namedCurve: "P-256" }],
      ["RS256", "rsa", { modulusLength: 2048 }],
    ]) {
      const { publicKey, privateKey } = generateKeyPairSync(...kind);
      const jwks = { keys: [{ ...publicKey.export({ format: "jwk" }), kid: "first" }] };
      check(
        `client credentials by a private-key JWT, signed with ${algorithm}`,
        async (world) => {
          assert.equal(await world.whoami(), "robot");
          assert.deepEqual(statuses(world.authority.grants("client_credentials")), [200]);
        },
        {
          clients: [{ ...MACHINE, token_endpoint_auth_method: "private_key_jwt", jwks }],
          secrets: { key: privateKey.export({ format: "pem", type: "pkcs8" }).trim() },
          auth: { ...AS_MACHINE, private_key: "${secret:key}", signing_algorithm: algorithm, key_id: "first" },
        },
      );
    }

    check(
      "DPoP binds the tokens to a key, with the provider's nonces",
      async (world) => {
        const { authority } = world;
        assert.equal(await world.whoami("--login"), "alice");
        await authority.withdraw("AccessToken");
        assert.equal(await world.whoami(), "alice");
        assert.equal(authority.tokens.token_type, "DPoP");
        assert.equal(authority.grants("authorization_code")[0].answer.error, "use_dpop_nonce");
      },
      { auth: { scheme: "oauth", dpop: true } },
    );

    check(
      "two profiles are two users, and logout revokes the tokens of one",
      async (world) => {
        const { authority } = world;
        assert.deepEqual(JSON.parse((await world.run("login m --json")).stdout), { name: "m", signed_in: true });
        const { access_token, refresh_token } = authority.tokens;
        const stillActive = () =>
          Promise.all([access_token, refresh_token].map(async (token) => (await authority.introspect(token)).active));
        await world.run(`${CALL} --profile second`, SIGN_IN_NEEDED);
        world.sitAtBrowser("bob");
        await world.run("--profile second login m");
        assert.equal(await world.whoami(), "alice");
        assert.equal(await world.whoami("--profile second"), "bob");

        assert.deepEqual(await stillActive(), [true, true]);
        assert.deepEqual(JSON.parse((await world.run("logout m --json")).stdout), { name: "m", signed_out: true });
        assert.deepEqual(await stillActive(), [false, false]);
        for (const file of world.signInFiles) assertLacks(world.box.read(file), access_token, refresh_token);
        await world.run(CALL, SIGN_IN_NEEDED);
        assert.equal(await world.whoami("", { env: { TENON_PROFILE: "second" } }), "bob");
      },
      { settings: { profiles: { second: {} } } },
    );

    check("an encrypted vault shows no token, and deleting a sign-in's file starts afresh", async (world) => {
      const { authority, box } = world;
      box.env.TENON_VAULT_KEY = "a passphrase";
      assert.equal(await world.whoami("--login"), "alice");
      await authority.withdraw("AccessToken");
      assert.equal(await world.whoami(), "alice");
      for (const file of box.filesUnder(world.vault)) assertLacks(box.read(file), ...authority.credentials);
      const wrongKey = await world.run(`${CALL} --login`, { status: 2, env: { TENON_VAULT_KEY: "another" } });
      assertHas(wrongKey.stderr, "the key is wrong");
      assert.equal(await world.whoami(), "alice");
      assert.equal(world.opened.length, 1);

      assert.equal(world.signInFiles.length, 1);
      rmSync(world.signInFiles[0]);
      world.sitAtBrowser("bob");
      assert.equal(await world.whoami("--login"), "bob");
      assert.deepEqual(statuses(authority.requestsTo("registration")), [201, 201]);
    });
  });
}

suite("ways in", () => {
  const check = (name, body, setup) => signInScenario(name, { transport: "http", ...setup }, body);

  check(
    "a preregistered client signs in, refreshes and revokes with its secret",
    async (world) => {
      const { authority } = world;
      assert.equal(await world.whoami("--login"), "alice");
      await authority.withdraw("AccessToken");
      assert.equal(await world.whoami(), "alice");
      await world.run("logout m");
      assert.equal((await authority.introspect(authority.tokens.refresh_token)).active, false);
      assert.deepEqual(authority.requestsTo("registration"), []);
    },
    {
      clients: [
        {
          client_id: "desk",
          client_secret: CLIENT_SECRET,
          application_type: "native",
          grant_types: ["authorization_code", "refresh_token"],
          redirect_uris: ["http://127.0.0.1/done"],
        },
      ],
      secrets: { desk: CLIENT_SECRET },
      auth: {
        scheme: "oauth",
        client_id: "desk",
        client_secret: "${secret:desk}",
        callback_host: "127.0.0.1",
        callback_path: "/done",
      },
    },
  );

  check("with no terminal nothing waits, and the URL that `test` reports can be finished later", async (world) => {
    const { issuer } = world.authority;
    assertHas((await world.run(CALL, SIGN_IN_NEEDED)).stderr, "tenon login m");
    assertHas(JSON.parse((await world.run(`${CALL} --json`, SIGN_IN_NEEDED)).stdout).error.sign_in_url, issuer);
    const onTerminal = await world.start("test m", { how: "terminal" }).ends(5);
    assertHas(onTerminal.output, `Sign-in URL: ${issuer}`);
    const { sign_in_url } = JSON.parse((await world.run("test m --json", SIGN_IN_NEEDED)).stdout);
    assert.deepEqual(world.opened, []);

    const { address } = await world.browseElsewhere(sign_in_url);
    await world.run("login m --callback -", { input: `${address}\n` });
    assert.equal(await world.whoami(), "alice");
  });

  check("on a terminal, a command signs in unasked, and the browser's return ends the prompt", async (world) => {
    assertHas((await world.start(CALL, { how: "terminal" }).ends()).output, "alice");
    assert.equal(world.opened.length, 1);
  });

  check("under SSH no browser opens, and the address is pasted unseen", async (world) => {
    const { box } = world;
    box.script("bin/xdg-open", `exec '${box.env.BROWSER}' "$1"`);
    const env = { BROWSER: "", SSH_CONNECTION: "127.0.0.1 1 127.0.0.1 22", PATH: `${box.path("bin")}:${box.env.PATH}` };
    const call = world.start(CALL, { how: "terminal", env });
    await call.sees(PASTE_PROMPT);
    const { address, text } = await world.browseElsewhere(call.output.match(PRINTED_URL)[1]);
    assertHas(text, "ERR_NAME_NOT_RESOLVED");
    call.type(`${address}\n`);
    assertHas((await call.ends()).output, "alice");
    assert.deepEqual(world.opened, []);
  });

  check("Ctrl-C ends the wait for a sign-in", async (world) => {
    const login = world.start("login m --no-browser", { how: "terminal" });
    await login.sees(PASTE_PROMPT);
    login.type(CTRL_C);
    await login.ends(130);
    assert.deepEqual(world.opened, []);
  });

  check("Ctrl-D ends only the prompt, and the browser can still return", async (world) => {
    const login = world.start("login m --no-browser", { how: "terminal" });
    await login.sees(PASTE_PROMPT);
    login.type("\u0004");
    world.box.spawn(world.box.env.BROWSER, [login.output.match(PRINTED_URL)[1]]);
    assertHas((await login.ends()).output, "Signed in to m.");
  });

  check("Ctrl-C during a refresh doesn't lose the next refresh token", async (world) => {
    const { authority } = world;
    await world.run("login m");
    await authority.withdraw("AccessToken");
    authority.slownessMs = 1000;
    const call = world.start(CALL);
    await until("a refresh", () => authority.grants("refresh_token").length > 0);
    call.kill("SIGINT");
    await call.ends(130);
    assert.equal(await world.whoami(), "alice");
    assert.deepEqual(statuses(authority.grants("refresh_token")), [200]);
  });

  check("a person who declines is told what the provider said", async (world) => {
    world.sitAtBrowser("alice", "--decline");
    assertHas((await world.run("login m", SIGN_IN_NEEDED)).stderr, "access_denied");
    assert.deepEqual(world.authority.requestsTo("token"), []);
  });
});
