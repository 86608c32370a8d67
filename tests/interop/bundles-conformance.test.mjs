// The checklist of Agent Plugins 1.0.0, in its order.
import assert from "node:assert/strict";
import { renameSync, rmSync, statSync, symlinkSync } from "node:fs";

import { MockHttpServer } from "../fixtures/mock-http-server.mjs";
import { Bundle, PLATFORM, remote, schemaOf, skillText, stdio } from "./support/bundle.mjs";
import { startEverything } from "./support/remote.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { MOCK_SERVER } from "./support/servers.mjs";
import { assertHas } from "./support/text.mjs";

/** A bundle with the server `s` and the skill `tidy`. */
function wholeBundle(box) {
  const bundle = new Bundle(box, { s: stdio() });
  bundle.skill("tidy");
  return bundle;
}

async function assertLoads(bundle, { servers, skills }, ...warned) {
  const { names, warnings } = await bundle.roster();
  assert.deepEqual({ servers: names, skills: await bundle.skills() }, { servers, skills }, warnings);
  if (warned.length === 0) assert.equal(warnings, "");
  assertHas(warnings, ...warned);
}

const ALL = { servers: ["acme:s"], skills: ["tidy"] };
const NOTHING = { servers: [], skills: [] };

/** Each of `faulty` is `[entry, cause]`, and is skipped for that cause. All of `sound` load. */
async function assertSkipped(bundle, faulty, sound = [stdio()]) {
  const good = sound.map((entry, index) => [`good${index}`, entry]);
  bundle.servers(Object.fromEntries([...faulty.map(([entry], index) => [`bad${index}`, entry]), ...good]));
  const { names, warnings } = await bundle.roster();
  assert.deepEqual(
    names,
    good.map(([name]) => `acme:${name}`),
    warnings,
  );
  for (const [index, [, cause]] of faulty.entries()) {
    assertHas(warnings.split("\n").find((line) => line.includes(`'bad${index}'`)) ?? warnings, "mcp.json", cause);
  }
}

suite("the manifest", () => {
  scenario("metadata is checked by its types alone, and a wrong type rejects the plugin", async (box) => {
    const bundle = wholeBundle(box);
    bundle.manifest({ version: "soon", homepage: "?", license: "mine", keywords: ["a"], author: { email: "none" } });
    await assertLoads(bundle, ALL);
    const faults = [{ version: 1 }, { license: null }, { keywords: [1] }, { author: "x" }, { author: { a: "" } }];
    for (const fields of faults) {
      bundle.manifest(fields);
      await assertLoads(bundle, NOTHING, "plugin.json", Object.keys(fields)[0]);
    }
    for (const text of ["", "[]", '{"name": "acme"']) {
      bundle.write("plugin.json", text);
      await assertLoads(bundle, NOTHING, "plugin.json");
    }
  });

  scenario("it needs a name and a known $schema", async (box) => {
    const bundle = wholeBundle(box);
    const faults = [{ name: undefined }, { name: 7 }, { $schema: undefined }, { $schema: schemaOf("plugin", "2.0.0") }];
    for (const fields of faults) {
      bundle.manifest(fields);
      await assertLoads(bundle, NOTHING, `"${Object.keys(fields)[0]}"`);
    }
    assertHas((await bundle.roster()).warnings, "2.0.0");
  });

  scenario("a name follows the rules, and counts over the folder's", async (box) => {
    const bundle = wholeBundle(box);
    for (const name of ["", "Acme", "-a", "a.", "a--b", "a..b", "a_b", "a/b", "é", "a".repeat(65)]) {
      bundle.manifest({ name });
      await assertLoads(bundle, NOTHING, '"name"');
    }
    for (const name of ["a", "acme.tools", "l1nt-3r", "a".repeat(64)]) {
      bundle.manifest({ name });
      box.configure({ plugins: { [name]: true } });
      await assertLoads(bundle, { ...ALL, servers: [`${name}:s`] });
    }
  });

  scenario("an unknown field is reported and means nothing", async (box) => {
    const bundle = wholeBundle(box);
    bundle.manifest({ mcpServers: { inline: stdio() }, skills: "./other" });
    await assertLoads(bundle, ALL, '"mcpServers"', '"skills"');
  });

  scenario("other clients' extensions are not looked at", async (box) => {
    const bundle = wholeBundle(box);
    bundle.manifest({ extensions: { "com.example": { library: 1, provides: "../x" }, "org.example": 7 } });
    await assertLoads(bundle, ALL);
    bundle.manifest({ extensions: [] });
    await assertLoads(bundle, ALL, '"extensions"');
  });

  scenario("Tenon's own files are looked for in dev.tenon alone", async (box) => {
    const bundle = wholeBundle(box);
    for (const library of ["./lib/a.so", "./dev.tenon/../a.so", "dev.tenon/a.so", "./dev.tenon.x/a.so"]) {
      bundle.manifest({ extensions: { "dev.tenon": { abi: 1, library: { [PLATFORM]: library } } } });
      await assertLoads(bundle, NOTHING, "must lie under ./dev.tenon/");
    }
  });
});

suite("containment", () => {
  const parts = [
    ["plugin.json", NOTHING],
    ["mcp.json", { ...ALL, servers: [] }],
    ["skills", { ...ALL, skills: [] }],
    ["skills/tidy", { ...ALL, skills: [] }],
    ["skills/tidy/SKILL.md", { ...ALL, skills: [] }],
    ["bin", { ...ALL, servers: [] }],
    ["bin/server", { ...ALL, servers: [] }],
  ];
  for (const [part, left] of parts) {
    scenario(`${part} may be a link within the plugin, and one that leads out costs only that part`, async (box) => {
      const bundle = wholeBundle(box);
      renameSync(bundle.path(part), bundle.path("moved"));
      bundle.link(part, bundle.path("moved"));
      await assertLoads(bundle, ALL);
      renameSync(bundle.path("moved"), box.path("outside"));
      bundle.link("moved", box.path("outside"));
      await assertLoads(bundle, left, "plugin");
    });
  }

  scenario("a command cannot leave by .., nor by a link behind a missing folder", async (box) => {
    const bundle = new Bundle(box);
    box.script(`${bundle.root}-sibling/server`, "true");
    bundle.link("out", `${bundle.root}-sibling`);
    bundle.link("dangling", box.path("not-yet"));
    const commands = ["./../acme-sibling/server", "./bin/../../x", "./out/../x", "./no/../out/server", "./dangling"];
    const faulty = commands.map((command) => [stdio({ command }), '"command" leads']);
    await assertSkipped(bundle, faulty, [stdio({ command: "./bin/../bin/server", args: ["../x", "/x"] })]);
  });

  scenario("a plugin's folder may itself be a link", async (box) => {
    const bundle = wholeBundle(box);
    renameSync(bundle.root, box.path("../real"));
    symlinkSync(box.path("../real"), bundle.root);
    await assertLoads(bundle, ALL);
    assert.equal((await bundle.process("s")).env.PLUGIN_ROOT, box.path("../real"));
  });
});

suite("discovery", () => {
  scenario("only mcp.json and the folders right under skills count", async (box) => {
    const bundle = wholeBundle(box);
    for (const file of [".mcp.json", "config/mcp.json"])
      bundle.write(file, { $schema: schemaOf("mcp"), mcpServers: { other: stdio() } });
    for (const file of ["SKILL.md", "skills/SKILL.md", "skills/a/deep/SKILL.md", "skills/deep/skill.md"])
      bundle.write(file, skillText("deep"));
    await assertLoads(bundle, ALL);
  });

  scenario("a missing part is no fault, and one of the wrong kind costs only itself", async (box) => {
    const bundle = new Bundle(box);
    await assertLoads(bundle, NOTHING);
    bundle.skill("tidy");
    box.folder(bundle.path("mcp.json"));
    await assertLoads(bundle, { ...ALL, servers: [] }, "mcp.json", "not a regular file");
    for (const part of ["mcp.json", "skills"]) rmSync(bundle.path(part), { recursive: true });
    bundle.servers({ s: stdio() });
    bundle.write("skills", "");
    await assertLoads(bundle, { ...ALL, skills: [] }, "not a folder");
  });
});

suite("mcp.json", () => {
  scenario("a fault at its top level costs the servers and leaves the skills", async (box) => {
    const bundle = wholeBundle(box);
    const faults = [{ $schema: undefined }, { $schema: schemaOf("mcp", "1.1.0") }, { mcpServers: [] }, { extra: 1 }];
    for (const fields of faults) {
      bundle.servers({ s: stdio() }, fields);
      await assertLoads(bundle, { ...ALL, servers: [] }, "mcp.json", `"${Object.keys(fields)[0]}"`);
    }
    for (const text of ["", "{", "null", " ".repeat(2 ** 20 + 1)]) {
      bundle.write("mcp.json", text);
      await assertLoads(bundle, { ...ALL, servers: [] }, "mcp.json");
    }
    bundle.servers({});
    await assertLoads(bundle, { ...ALL, servers: [] });
  });

  scenario("an entry must be exactly one variant", (box) =>
    assertSkipped(new Bundle(box), [
      ["text", "object"],
      [{ command: "node" }, '"type"'],
      [stdio({ url: "https://a.test" }), '"url"'],
      [stdio({ inherit_env: true }), '"inherit_env"'],
      [stdio({ args: [1] }), '"args"'],
      [stdio({ args: ["a\0b"] }), "NUL"],
      [stdio({ env: { A: 1 } }), '"env"'],
      [stdio({ env: { "A=B": "" } }), '"env"'],
      [remote("https://a.test", { cwd: "./" }), '"cwd"'],
      [remote("https://a.test", { headers: [] }), '"headers"'],
      [remote(undefined), '"url"'],
    ]),
  );

  scenario("stdio, Streamable HTTP and SSE all work", async (box) => {
    const [http, sse] = await Promise.all([startEverything(box, "streamableHttp"), startEverything(box, "sse")]);
    new Bundle(box, { local: stdio(), http: remote(http), sse: remote(sse, { type: "sse" }) });
    await box.trust("acme:local", "acme:http", "acme:sse");
    assert.equal(await box.text("call acme:local:echo text=hi"), "hi");
    for (const name of ["http", "sse"]) assert.equal(await box.text(`call acme:${name}:echo message=hi`), "Echo: hi");
  });

  scenario("the declared transport is the only one tried", async (box, context) => {
    const [old, current] = [await MockHttpServer.start(context, { kind: "sse" }), await MockHttpServer.start(context)];
    new Bundle(box, { http: remote(old.url), sse: remote(current.url, { type: "sse" }) });
    await box.trust("acme:http", "acme:sse");
    for (const name of ["http", "sse"]) await box.run(`call acme:${name}:echo`, { status: 3 });
    assert.ok(old.exchanges.length > 0);
    assert.equal(old.seen("GET").length, 0);
    assert.deepEqual([...new Set(current.exchanges.map(({ what }) => what))], ["GET"]);
  });

  // These are only listed, never reached.
  scenario("a URL is absolute, plain, and https unless it is local; headers are valid", (box) => {
    const urls = ["/mcp", "ws://localhost", "http://a.test", "http://a.localhost", "http://127.0.0.1.a.test", "${URL}"];
    const headers = [{ "a b": "1" }, { A: "1\r\nB: 2" }, { A: "1", a: "2" }];
    return assertSkipped(
      new Bundle(box),
      [
        ...urls.map((url) => [remote(url), '"url"']),
        ...["https://u:p@a.test", "https://a.test/#"].map((url) => [remote(url), "user or a fragment"]),
        ...headers.map((headers) => [remote("https://a.test", { headers }), "header"]),
      ],
      ["https://a.test/x?y=@", "http://localhost:1", "http://127.0.0.2:1", "http://[::1]:1"].map((url) => remote(url)),
    );
  });

  scenario("a URL and headers go out as written, and Tenon's own headers win", async (box, context) => {
    const server = await MockHttpServer.start(context);
    const literal = "${HOME} ${PLUGIN_ROOT} ${secret:key} $${A}";
    const ours = { accept: "x/y", "Content-Type": "x/y", "MCP-Session-Id": "x/y", "mcp-protocol-version": "x/y" };
    const headers = { "X-Literal": literal, ...ours, "Content-Length": "1", "Transfer-Encoding": "x/y", Host: "x/y" };
    new Bundle(box, { s: remote(`${server.url}?v=\${HOME}`, { headers }) });
    await box.trust("acme:s");
    assert.equal(await box.text("call acme:s:echo text=hi"), "hi");
    const [call] = server.seen("tools/call");
    assert.equal(decodeURIComponent(call.url), "/api/mcp?v=${HOME}");
    assert.equal(call.headers["x-literal"], literal);
    for (const post of [...server.seen("initialize"), call]) assert.doesNotMatch(JSON.stringify(post.headers), /x\/y/);
  });

  scenario("headers reach no other origin, by a redirect or by an SSE endpoint", async (box, context) => {
    const other = await MockHttpServer.start(context);
    const moved = await MockHttpServer.start(context, { fault: (it) => it.send(307, "", { location: other.url }) });
    const old = await MockHttpServer.start(context, { kind: "sse", announce: () => other.url });
    const headers = { "X-Tenant": "acme" };
    new Bundle(box, { http: remote(moved.url, { headers }), sse: remote(old.url, { type: "sse", headers }) });
    await box.trust("acme:http", "acme:sse");
    await box.run("status");
    for (const first of [moved, old]) assert.equal(first.exchanges[0].headers["x-tenant"], "acme");
    assert.ok(other.exchanges.every((exchange) => !exchange.headers["x-tenant"]));
  });
});

suite("a bundled process", () => {
  scenario("it gets its root, and a private data folder that outlasts a new version", async (box) => {
    const bundle = new Bundle(box, { s: stdio() });
    box.script(bundle.path("bin/server"), `echo run >>"$PLUGIN_DATA/runs"; exec '${MOCK_SERVER}'`);
    const { env } = await bundle.process("s");
    assert.deepEqual([env.PLUGIN_ROOT, env.PLUGIN_DATA], [bundle.root, bundle.data]);
    assert.equal(statSync(bundle.data).mode & 0o777, 0o700);
    bundle.manifest({ version: "2.0.0" });
    await bundle.process("s");
    assert.equal(box.read(`${bundle.data}/runs`), "run\nrun\n");
    assert.notEqual((await new Bundle(box, { s: stdio() }, "other").process("s")).env.PLUGIN_DATA, bundle.data);
  });

  scenario("its command is one bare name or one path from the root", async (box) => {
    const bundle = new Bundle(box);
    const commands = ["", 7, "node server.js", "/bin/sh", "bin/server", "../x", "~/x", "${PLUGIN_ROOT}/bin/server"];
    const odd = "./my bin/${PLUGIN_ROOT}";
    box.script(bundle.path(odd), `exec '${MOCK_SERVER}'`);
    const sound = [stdio({ command: "node", args: [MOCK_SERVER] }), stdio({ command: odd, cwd: "./bin" })];
    await assertSkipped(
      bundle,
      commands.map((command) => [stdio({ command }), '"command"']),
      sound,
    );
    for (const name of ["good0", "good1"]) assert.equal((await bundle.process(name)).env.PLUGIN_ROOT, bundle.root);
  });

  scenario("a command that is a link keeps its own name", async (box) => {
    const bundle = new Bundle(box, { s: stdio({ command: "./bin/alias" }) });
    box.script(bundle.path("bin/server"), `CALLED_AS="$0" exec '${MOCK_SERVER}'`);
    bundle.link("bin/alias", "server");
    assert.equal((await bundle.process("s")).env.CALLED_AS, bundle.path("bin/alias"));
  });

  scenario("it starts in the root by default", async (box) => {
    const bundle = new Bundle(box, { s: stdio() });
    assert.equal((await bundle.process("s")).cwd, bundle.root);
  });

  scenario("its cwd has one of three forms, and stays in the folder that it names", async (box) => {
    const bundle = new Bundle(box);
    const sound = {
      "./bin": bundle.path("bin"),
      "${PLUGIN_ROOT}": bundle.root,
      "${PLUGIN_ROOT}/bin": bundle.path("bin"),
      "${PLUGIN_DATA}": bundle.data,
      "${PLUGIN_DATA}/a/b": `${bundle.data}/a/b`,
    };
    bundle.link("out", box.work);
    symlinkSync(box.work, `${box.folder(bundle.data)}/away`);
    const misshapen = ["", 1, ".", "bin", bundle.root, "~", "${HOME}", "${PLUGIN_ROOT}x"];
    const leaving = ["./..", "./out", "./no/../out", "${PLUGIN_ROOT}/..", "${PLUGIN_DATA}/../b", "${PLUGIN_DATA}/away"];
    await assertSkipped(
      bundle,
      [...misshapen, ...leaving].map((cwd) => [stdio({ cwd }), '"cwd"']),
      Object.keys(sound).map((cwd) => stdio({ cwd })),
    );
    rmSync(bundle.path("out"));
    for (const [index, cwd] of Object.values(sound).entries())
      assert.equal((await bundle.process(`good${index}`)).cwd, cwd);
  });

  scenario("its env is laid over a base that holds none of the user's secrets", async (box) => {
    box.env.MY_TOKEN = "private";
    const { env } = await new Bundle(box, { s: stdio({ env: { LANG: "C", MODE: "fast" } }) }).process("s");
    assert.deepEqual([env.LANG, env.MODE, env.HOME, env.MY_TOKEN], ["C", "fast", box.home, undefined]);
  });

  scenario("nobody else sets PLUGIN_ROOT or PLUGIN_DATA", async (box) => {
    const bundle = new Bundle(box);
    await assertSkipped(
      bundle,
      ["PLUGIN_ROOT", "PLUGIN_DATA"].map((name) => [stdio({ env: { [name]: "/x" } }), name]),
    );
    box.env.PLUGIN_ROOT = "/inherited";
    await bundle.overlay({ good0: { inherit_env: true, env: { PLUGIN_DATA: "/configured" } } });
    const { env } = await bundle.process("good0");
    assert.deepEqual([env.PLUGIN_ROOT, env.PLUGIN_DATA], [bundle.root, bundle.data]);
  });

  scenario("a bare name is found with no PATH in the entry, and never in the root", async (box) => {
    const bundle = new Bundle(box, { s: stdio({ command: "node", args: [MOCK_SERVER] }) });
    box.script(bundle.path("node"), "exit 1");
    assert.equal((await bundle.process("s")).env.PATH, box.env.PATH);
  });

  scenario("the two placeholders are replaced once, and nothing else is", async (box) => {
    box.env.XDG_DATA_HOME = box.folder("../${PLUGIN_DATA}");
    const kept = ["${HOME}", "${UNSET:-x}", "${secret:key}", "$PLUGIN_ROOT", "${plugin_root}", "$${A}", "~", "a; b"];
    const args = ["${PLUGIN_ROOT}:${PLUGIN_DATA}:${PLUGIN_ROOT}", ...kept];
    const bundle = new Bundle(box, { s: stdio({ args, env: { ALL: args.join("|") } }) });
    box.script(bundle.path("bin/server"), `IFS='|'; ARGS="$*" exec '${MOCK_SERVER}'`);
    const { env } = await bundle.process("s");
    const expected = [`${bundle.root}:${bundle.data}:${bundle.root}`, ...kept].join("|");
    assert.deepEqual([env.ARGS, env.ALL], [expected, expected]);
  });
});

suite("resilience", () => {
  scenario("other kinds of component are passed over", async (box) => {
    const bundle = wholeBundle(box);
    for (const file of ["hooks/hooks.json", "agents/a.md", ".lsp.json", "com.example/mcp.json"])
      bundle.write(file, "{");
    await assertLoads(bundle, ALL);
  });

  scenario("an unknown transport costs only its server", (box) =>
    assertSkipped(
      new Bundle(box),
      ["websocket", "http"].map((type) => [remote("https://a.test", { type }), '"type"']),
    ),
  );

  scenario("a server that fails leaves the others and the skills", async (box) => {
    const bundle = wholeBundle(box);
    bundle.servers({ gone: stdio({ command: "./gone" }), dies: stdio({ command: "false" }), s: stdio() });
    await box.trust("acme:gone", "acme:dies", "acme:s");
    const { tools, errors } = await box.json("tools");
    assert.deepEqual([...new Set(tools.map((tool) => tool.source))], ["acme:s"]);
    assert.deepEqual(errors.map((error) => error.server).sort(), ["acme:dies", "acme:gone"]);
    assert.deepEqual(await bundle.skills(), ["tidy"]);
  });

  scenario("servers alone or skills alone make a plugin", async (box) => {
    const bundle = new Bundle(box, { s: stdio() });
    await assertLoads(bundle, { ...ALL, skills: [] });
    rmSync(bundle.path("mcp.json"));
    bundle.skill("tidy");
    await assertLoads(bundle, { ...ALL, servers: [] });
  });
});
