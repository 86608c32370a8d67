// A bundle as its user meets it: the server list, trust, the user's own settings, and skills.
import assert from "node:assert/strict";

import { MockHttpServer } from "../fixtures/mock-http-server.mjs";
import { Bundle, PLATFORM, remote, skillText, stdio } from "./support/bundle.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { Recording } from "./support/servers.mjs";
import { signInScenario } from "./support/sign-in.mjs";
import { assertHas, assertLacks } from "./support/text.mjs";

const entryOf = async (box, name) => (await box.json("list")).servers.find((server) => server.name === name);

suite("the server list and trust", () => {
  scenario("a bundle offers nothing until it is enabled", async (box) => {
    const bundle = new Bundle(box, { s: stdio() });
    bundle.skill("tidy");
    const { transport, trust, origin } = await entryOf(box, "acme:s");
    assert.deepEqual([transport, origin], ["stdio", bundle.path("mcp.json")]);
    assert.notEqual(trust, "trusted");
    for (const config of [{}, { plugins: { acme: false } }]) {
      box.configure(config);
      assert.deepEqual([(await bundle.roster()).names, await bundle.skills()], [[], []]);
    }
  });

  scenario("neither a command nor a URL is touched before it is trusted", async (box, context) => {
    const [seen, server] = [new Recording(box), await MockHttpServer.start(context)];
    const bundle = new Bundle(box, { local: seen.of(stdio()), web: remote(server.url) });
    for (const command of ["list", "status", "plugins list"]) await box.run(command);
    assertHas((await box.run("test acme:local", { status: 4 })).output, bundle.path("bin/server"), "MOCK_RECORD");
    assertHas((await box.run("call acme:web:echo", { status: 4 })).output, server.url, bundle.root);
    assert.deepEqual([seen.starts, server.exchanges.length, box.exists(bundle.data)], [0, 0, false]);
    await box.trust("acme:local", "acme:web");
    for (const name of ["acme:local", "acme:web"]) assert.equal((await box.json(["test", name])).reachable, true);
  });

  scenario("a yes on the terminal lasts until any file of the folder changes", async (box) => {
    const bundle = new Bundle(box, { s: stdio() });
    const terminal = box.terminal("call acme:s:echo");
    await terminal.sees(/\[y\/N\]/);
    terminal.type("y\n");
    await terminal.ends();
    await box.run("call acme:s:echo");
    bundle.write("lib/deep/helper.js", "");
    await box.run("call acme:s:echo", { status: 4 });
  });

  scenario("the fingerprint follows the folder and the user's settings, but not the data", async (box) => {
    const bundle = new Bundle(box, { local: stdio({ args: ["${PLUGIN_DATA}/db"] }), web: remote("https://a.test") });
    const both = async () => [await box.fingerprint("acme:local"), await box.fingerprint("acme:web")];
    const changes = [
      () => {},
      () => bundle.write(".hidden", "1"),
      () => bundle.write(".hidden", "2"),
      () => bundle.link("alias", ".hidden"),
      () => bundle.skill("tidy"),
      () => bundle.overlay({ local: { env: { A: "1" } }, web: { headers: { A: "1" } } }),
    ];
    const prints = [];
    for (const change of changes) {
      await change();
      prints.push(...(await both()));
    }
    assert.equal(new Set(prints).size, prints.length);
    box.write(`${bundle.data}/db`, "rows");
    assert.deepEqual(await both(), prints.slice(-2));
  });

  scenario("a plugin cannot hand settings to another's source with no screen", async (box) => {
    const bundle = new Bundle(box);
    const servers = { own: {}, borrowed: { source: "other" }, screened: { source: "other", url: "https://a.test" } };
    const native = { abi: 1, library: { [PLATFORM]: "./dev.tenon/a.so" }, provides: ["source:notes"], servers };
    bundle.manifest({ extensions: { "dev.tenon": native } });
    const { names, warnings } = await bundle.roster();
    assert.deepEqual(names, ["acme:own", "acme:screened"]);
    assertHas(warnings, "'borrowed' is skipped");
    assert.equal((await entryOf(box, "acme:screened")).trust, "untrusted");
  });

  scenario("servers of one name in two bundles and in the user's file stay apart", async (box) => {
    for (const name of ["one", "two"]) new Bundle(box, { s: stdio({ env: { WHO: name } }) }, name);
    box.configure({ servers: { s: { command: "true" } }, plugins: { one: true, two: true } });
    await box.trust("one:s", "two:s");
    for (const name of ["one", "two"])
      assert.equal(JSON.parse(await box.text(`call --raw mcp:${name}:s:process`)).env.WHO, name);
  });
});

suite("the user's settings", () => {
  scenario("env takes variables and secrets, and wins over the bundle's", async (box) => {
    const bundle = new Bundle(box, { s: stdio({ env: { KEY: "bundled", KEPT: "${secret:db}" } }) });
    bundle.write(".env", "LEVEL=bundled\n");
    box.write(`${box.userFile}/../.env`, "LEVEL=mine\n");
    await box.run("secret set db", { input: "a-stored-secret" });
    await bundle.overlay({ s: { env: { KEY: "${secret:db}", LEVEL: "${LEVEL}" } } });
    const { env } = await bundle.process("s");
    assert.deepEqual([env.KEY, env.LEVEL, env.KEPT], ["a-stored-secret", "mine", "${secret:db}"]);
    assertLacks(await box.text("show acme:s"), "a-stored-secret");
  });

  scenario("a token replaces the bundle's header of that name, and is never shown", async (box, context) => {
    const server = await MockHttpServer.start(context);
    const bundle = new Bundle(box, { s: remote(server.url, { headers: { authorization: "none", "X-Tenant": "t" } }) });
    await bundle.overlay({ s: { headers: { Authorization: "Bearer a-written-token" } } });
    await box.run("call acme:s:echo");
    const [{ headers }] = server.seen("tools/call");
    assert.deepEqual([headers.authorization, headers["x-tenant"]], ["Bearer a-written-token", "t"]);
    assertLacks(await box.text("show acme:s"), "a-written-token");
  });

  signInScenario("OAuth signs in, and its token wins over a bundled one", {}, async (world) => {
    const bundle = new Bundle(world.box, { s: remote(world.server.url, { headers: { Authorization: "Bearer x" } }) });
    await bundle.overlay({ s: { auth: "oauth" } });
    await world.run("call acme:s:whoami", { status: 5 });
    await world.run("login acme:s");
    assertHas((await world.run("call acme:s:whoami")).stdout, "alice");
  });

  scenario("top-level time-outs hold for a bundled server, with or without settings", async (box) => {
    const bundle = new Bundle(box, { plain: stdio(), set: stdio() });
    await bundle.overlay({ set: { env: { A: "1" } } }, { call_timeout: 1 });
    await box.trust("acme:plain");
    for (const name of ["plain", "set"]) await box.run(`call acme:${name}:sleep ms=30000`, { status: 3 });
  });

  scenario("what cannot apply is reported", async (box) => {
    const bundle = new Bundle(box, { s: stdio(), web: remote("https://a.test") });
    const servers = { s: { command: "false", auth: "oauth", headers: { A: "1" } }, web: { env: { A: "1" } }, typo: {} };
    box.configure({ plugins: { acme: { servers } } });
    assertHas((await bundle.roster()).warnings, "'command'", "`auth`", "`headers`", "`env`", "no server named 'typo'");
    assert.equal((await bundle.process("s")).cwd, bundle.root);
  });

  scenario("a project's file can switch a server off, and do nothing else to it", async (box) => {
    const bundle = new Bundle(box, { a: stdio(), b: stdio(), c: stdio() });
    await bundle.overlay({ a: {}, b: { enabled: false }, c: {} });
    const servers = { a: { enabled: false }, b: { enabled: true }, c: { env: { ADDED: "1" } } };
    box.write("tenon.yaml", { plugins: { acme: { servers } } });
    const roster = await box.json("list");
    assert.deepEqual(
      roster.servers.map((server) => server.enabled),
      [false, false, true],
    );
    assertHas(roster.warnings.join("\n"), "'b' is ignored", "'c' is ignored");
    await box.run("call acme:a:echo", { status: 2 });
    assert.equal((await bundle.process("c")).env.ADDED, undefined);
  });
});

suite("skills", () => {
  const instructions = async (box, name) => (await box.json(["prompt", name])).messages[0].content.text;

  scenario("a skill is a prompt that needs no trust, and says where its files are", async (box) => {
    const bundle = new Bundle(box);
    const body = "# Tidy ${HOME}\n\n---\nRun scripts/tidy.sh, s'il vous plaît.";
    bundle.skill("tidy", skillText("tidy", body));
    const [{ id, description }] = (await box.json("prompts")).prompts;
    assertHas(id, "acme:skills:tidy");
    assert.equal(description, "About tidy");
    const expected = `${body}\n\nRelative paths in this skill start at ${bundle.path("skills/tidy")}.`;
    for (const name of ["acme:skills:tidy", "tidy"]) assert.equal(await instructions(box, name), expected);
    await box.run("prompt acme:skills:other", { status: 2 });
  });

  scenario("files read alike however an editor saved them", async (box) => {
    const bundle = new Bundle(box, { s: stdio() });
    const forms = [
      (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`,
      (text) => text.trimEnd(),
      (text) => `\n${text.replaceAll("---\n", "--- \t\n")}`,
    ];
    for (const file of ["plugin.json", "mcp.json"]) bundle.write(file, forms[0](box.read(bundle.path(file))));
    assert.deepEqual(await bundle.roster(), { names: ["acme:s"], warnings: "" });
    for (const form of forms) {
      bundle.skill("tidy", form(skillText("tidy", "One.\nTwo.")));
      assert.match(await instructions(box, "tidy"), /^One\.\nTwo\.\n\nRelative/);
    }
  });

  scenario("an invalid skill is skipped, with the cause", async (box) => {
    const bundle = new Bundle(box);
    const front = (name, lines) => `---\nname: ${name}\n${lines}\n---\n`;
    const faulty = {
      bare: ["# No front matter\n", "front matter"],
      open: ["---\nname: open\ndescription: x\n", "front matter"],
      moved: [skillText("other"), "'name'"],
      Upper: [skillText("Upper"), "'name'"],
      "a--b": [skillText("a--b"), "'name'"],
      mute: [front("mute", ""), "'description'"],
      none: [front("none", "description: null"), "'description'"],
      long: [front("long", `description: ${"x".repeat(1025)}`), "'description'"],
      picky: [front("picky", `description: x\ncompatibility: ${"x".repeat(501)}`), "'compatibility'"],
      yaml: [front("yaml", "description: a: b"), "SKILL.md:3"],
      latin: [Buffer.from(skillText("latin", "café"), "latin1"), "UTF-8"],
    };
    for (const [name, [text]] of Object.entries(faulty)) bundle.skill(name, text);
    bundle.skill("full", front("full", `description: >-\n  ${"é".repeat(1024)}\nlicense: MIT\nmetadata: {a: b}`));
    assert.deepEqual(await bundle.skills(), ["full"]);
    const warnings = (await bundle.roster()).warnings.split("\n");
    for (const [name, [, cause]] of Object.entries(faulty))
      assertHas(warnings.find((line) => line.includes(`skills/${name} `)) ?? "", cause);
  });

  scenario("they can be switched off, and make way for a server named skills", async (box) => {
    const bundle = new Bundle(box, { skills: stdio() });
    bundle.skill("tidy");
    assertHas(await instructions(box, "acme:agent-skills:tidy"), "Do it well.");
    box.configure({ plugins: { acme: { servers: { "agent-skills": { enabled: false } } } } });
    assert.deepEqual(await bundle.skills(), []);
  });
});
