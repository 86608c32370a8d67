// tenon doctor: each fault is found, named with its remedy, and told by the exit status.
import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { dirname, join } from "node:path";

import { Bundle, stdio } from "./support/bundle.mjs";
import { privateCa } from "./support/certificates.mjs";
import { SIGN_IN_NEEDED, signedIn, signInFiles, useOAuth } from "./support/oauth.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { answering } from "./support/screens.mjs";
import { mock, Recording } from "./support/servers.mjs";
import { assertHas, assertLacks } from "./support/text.mjs";

const SECRET = "s3cret-value-0123456789";
const ADDRESS = "https://mcp.example.invalid/mcp";

/** Asserts the status, and that the findings are these: each matches "severity subject: message hint". */
async function assertFindings(box, status, patterns, { flags = "", ...options } = {}) {
  const { ok, findings } = await box.json(`doctor ${flags}`, { ...options, status });
  const lines = findings.map(({ severity, subject, message, hint }) => `${severity} ${subject}: ${message} ${hint}`);
  assert.equal(lines.length, patterns.length, lines.join("\n"));
  patterns.forEach((pattern, index) => assert.match(lines[index], new RegExp(pattern, "s")));
  assert.ok(findings.every((finding) => finding.hint));
  assert.equal(ok, status === 0);
  assertLacks(lines.join("\n"), SECRET);
}

const stateOf = (box) => box.filesUnder(box.stateFolder).map((file) => [file, box.read(file)]);

suite("the config", () => {
  scenario("is healthy, and nothing is started or written", async (box) => {
    const seen = new Recording(box);
    const off = { command: "gone", enabled: false };
    await box.use({ m: seen.of(mock()), web: { url: ADDRESS, auth: "oauth" }, off });
    await box.run("secret set plain", { input: SECRET });
    const before = stateOf(box);
    await assertFindings(box, 0, [], { env: { TENON_VAULT_KEY: "0".repeat(64) } });
    assert.match(await box.text("doctor"), /^No problems found/);
    assert.deepEqual([seen.starts, stateOf(box)], [0, before]);
  });

  scenario("is absent, has a slip, or doesn't parse", async (box) => {
    await assertFindings(box, 0, [/^warning config: no server is configured.*tenon add/]);
    box.configure({ servers: { web: { url: ADDRESS } }, call_timeuot: 5 });
    await assertFindings(box, 0, [/^warning config: .*config.yaml:\d+:\d+: .*call_timeout/]);
    box.configure("servers: [");
    box.folder(box.stateFolder);
    box.write(join(box.stateFolder, "trust.json"), "{", 0o600);
    await assertFindings(box, 2, [/^error config: .*config.yaml:\d+:\d+/, /^error trust: .*corrupt.*tenon review/]);
  });

  scenario("names a command or a folder that is missing", async (box) => {
    await box.use({ a: { command: "no-such-program" }, b: { ...mock(), cwd: "/no/such/folder" } });
    await assertFindings(box, 3, [/^error a: command not found.*Install it/, /^error b: .*\/no\/such\/folder.*`cwd`/]);
    assertHas(await box.text("doctor", { status: 3 }), "error: a\n  command not found", "hint: ", "2 errors, 0 warn");
  });

  scenario("has several faults in one entry", async (box) => {
    const env = { A: "${secret:first}", B: "${secret:second}", C: "${UNSET}", D: "${UNSET_TOO:-fine}" };
    box.configure({ servers: { m: { command: "no-such-program", env } } });
    const faults = [/secret set first/, /secret set second/, /\$\{UNSET\} is not set.*\.env/, /command not found/];
    await assertFindings(box, 2, faults);
  });

  scenario("puts a secret where a finding would quote it", async (box) => {
    box.configure({ servers: { m: { command: "${TOKEN}", cwd: "/${TOKEN}" } } });
    await assertFindings(box, 3, [/not found: '\$\{TOKEN\}'/, /directory \/\$\{TOKEN\}/], { env: { TOKEN: SECRET } });
  });

  scenario("names certificate files that won't do", async (box) => {
    const ca = await privateCa(box);
    const { cert, key } = await ca.issue("client");
    const servers = {
      good: { url: ADDRESS, tls: { extra_ca_certs: [ca.cert], client_cert: cert, client_key: key } },
      keyless: { url: ADDRESS, tls: { client_cert: cert } },
      swapped: { url: ADDRESS, tls: { extra_ca_certs: [key] } },
    };
    box.configure({ tls: { extra_ca_certs: ["gone.crt"] }, servers });
    await assertFindings(box, 2, [
      /^error tls: tls.extra_ca_certs: .*gone.crt is missing/,
      /^error keyless: tls.client_key: .* holds no private key/,
      /^error swapped: tls.extra_ca_certs: .* holds no certificate/,
    ]);
  });

  scenario("needs plugins that are missing or broken", async (box) => {
    const bundle = new Bundle(box, { db: stdio({ cwd: "${PLUGIN_DATA}" }) });
    await assertFindings(box, 0, [/^warning acme:db: .*not trusted/]);
    bundle.write("plugin.json", "{");
    box.amend({ servers: { a: { url: ADDRESS, transport: "htpp" }, b: { url: ADDRESS, auth: "oauht" } } });
    await assertFindings(box, 2, [/^error acme: .*plugin.json/, /^error a: .*'http'\?/, /^error b: .*'oauth'\?/]);
  });
});

suite("permissions", () => {
  scenario("of files that hold secrets or decide what runs", async (box) => {
    box.configure({ servers: { web: { url: ADDRESS, headers: { Authorization: "Bearer ${TOKEN}" } } } });
    const dotenv = box.write(join(dirname(box.userFile), ".env"), `TOKEN=${SECRET}\n`);
    await assertFindings(box, 0, [/^warning .*\.env: other users can read.*chmod 600/]);
    chmodSync(dotenv, 0o600);
    chmodSync(box.userFile, 0o666);
    await assertFindings(box, 2, [/^error .*config.yaml: other users can change.*chmod o-w/]);
    box.configure({ servers: { web: { url: ADDRESS, headers: { Authorization: `Bearer ${SECRET}` } } } });
    chmodSync(box.userFile, 0o640);
    await assertFindings(box, 0, [/^warning .*config.yaml: other users can read.*secret.*mode 640/]);
    chmodSync(box.userFile, 0o600);
    await assertFindings(box, 0, []);
  });

  scenario("of the state folder and the vault", async (box) => {
    box.configure({ servers: { web: { url: ADDRESS } } });
    await box.run("secret set key", { input: SECRET });
    chmodSync(box.stateFolder, 0o777);
    chmodSync(join(box.stateFolder, "vault/secrets/key.json"), 0o644);
    await assertFindings(box, 2, [/^error .*can change the state folder.*chmod/, /^warning .*key.json: .*can read/]);
  });
});

suite("the stores", () => {
  scenario("tell of untrusted and changed servers and stale grants, and nothing is asked", async (box) => {
    box.configure({ servers: { changed: mock(), gone: mock() } });
    await answering(box, "review", ["y", "y"]);
    box.configure({ servers: { changed: mock("--noise"), fresh: mock() } });
    await assertFindings(box, 0, [
      /^warning changed: .*it has changed.*tenon review/,
      /^warning fresh: .*not trusted.*fp1:/,
      /^warning gone: .*stale grant.*tenon untrust gone/,
    ]);
    assertLacks((await box.terminal("doctor --connect").ends()).stdout, "[y/N]");
  });

  scenario("have a corrupt entry, or a wrong or missing key", async (box) => {
    box.configure({ servers: { web: { url: ADDRESS } } });
    const env = { TENON_VAULT_KEY: "1".repeat(64) };
    await box.run("secret set key", { input: SECRET, env });
    await assertFindings(box, 0, [], { env });
    await assertFindings(box, 2, [/^error vault: .*there is no key/]);
    await assertFindings(box, 2, [/^error vault: the key is wrong/], { env: { TENON_VAULT_KEY: "2".repeat(64) } });
    box.write(join(box.stateFolder, "vault/secrets/key.json"), SECRET);
    await assertFindings(box, 2, [/^error vault: .*key.json is corrupt.*Delete it/], { env });
  });

  scenario("hold an expired sign-in, which is a fault only if it can't be refreshed", async (box, t) => {
    const { authority } = await signedIn(box, t);
    const [file] = signInFiles(box);
    const stored = JSON.parse(box.read(file));
    const rewrite = (changes) => {
      Object.assign(stored.value.grant, changes);
      box.write(file, stored);
    };
    rewrite({ expires_at_ms: 1 });
    await assertFindings(box, 0, []);
    rewrite({ refresh_token: "" });
    await assertFindings(box, SIGN_IN_NEEDED, [/^error m: the sign-in has expired.*tenon login m/]);
    assert.equal(authority.seen("refresh_token").length, 0);
  });
});

suite("--connect", () => {
  scenario("tries each trusted server, and no other", async (box) => {
    const [trusted, untrusted] = [new Recording(box, "trusted"), new Recording(box, "untrusted")];
    const crashing = mock("--exit-at-start", "no licence for ${TOKEN}");
    box.env.TOKEN = SECRET;
    box.configure({ servers: { good: trusted.of(mock()), crashing, other: untrusted.of(mock()) } });
    await box.trust("good", "crashing");
    await assertFindings(box, 0, [/^warning other/]);
    await assertFindings(box, 3, [/^error crashing: .*no licence/, /^warning other/], { flags: "--connect" });
    assert.deepEqual([trusted.starts, untrusted.starts], [1, 0]);
  });

  scenario("reports a sign-in that is needed, and begins none", async (box, t) => {
    const { opened } = await useOAuth(box, t, { auth: { scopse: ["read"] } });
    const findings = [/^error m: a sign-in is needed.*tenon login m/, /^warning m: `auth.scopse`/];
    await assertFindings(box, SIGN_IN_NEEDED, findings, { flags: "--connect --login" });
    assert.deepEqual(opened(), []);
  });
});
