// Dropping in, checking, installing and removing plugins, with the probes in fixtures/plugins/probes.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

import { scenario, suite } from "./support/sandbox.mjs";
import { assertHas, assertLacks, ESC } from "./support/text.mjs";

const PROGRAM = process.env.TENON_BIN ?? join(import.meta.dirname, "../../build/bin/tenon");
const PROBES = join(dirname(PROGRAM), "../tests/probes");
const PLUGIN_FOLDER = "../data/tenon/plugins";
const MARK = "probe-ran";

const manifestOf = (folder) => JSON.parse(fs.readFileSync(join(folder, "plugin.json"), "utf8"));
const nativePart = (manifest) => manifest.extensions["dev.tenon"];
const libraryOf = (folder) => join(folder, Object.values(nativePart(manifestOf(folder)).library)[0]);
const listed = async (box, name) => (await box.json("plugins list")).plugins.find((plugin) => plugin.name === name);
const installed = (box) => fs.readdirSync(box.path(PLUGIN_FOLDER)).filter((name) => ![".lock", ".origins"].includes(name));

function edit(folder, { native, ...fields }) {
  const manifest = { ...manifestOf(folder), ...fields };
  Object.assign(nativePart(manifest), native);
  fs.writeFileSync(join(folder, "plugin.json"), JSON.stringify(manifest));
}

/** Copies a probe to `folder`, as the plugin `name` that provides the source `name`. */
function copy(box, probe, folder, name = probe) {
  fs.cpSync(join(PROBES, probe), box.path(folder), { recursive: true });
  edit(box.path(folder), { name, native: { provides: [`source:${name}`] } });
  return box.path(folder);
}

const drop = (box, probe, name = probe) => copy(box, probe, `${PLUGIN_FOLDER}/${name}`, name);

/** Enables and trusts these plugins, each with its config and the server `NAME:s-NAME`. */
async function enable(box, configs) {
  const config = { plugins: {}, servers: {}, trusted: [] };
  for (const [name, settings] of Object.entries(configs)) {
    config.plugins[name] = { enabled: true, config: settings };
    config.servers[`s-${name}`] = { source: name };
    config.trusted.push((await box.json(["plugins", "show", name])).fingerprint);
  }
  config.trusted = config.trusted.filter(Boolean);
  box.configure(config);
  const { servers } = await box.json("list");
  await box.trust(...servers.map((server) => server.name));
}

suite("a plugin's setting that is named like a filter", () => {
  const SETTINGS = { resources: { deny: ["*"] }, region: "west", prompts: ["a"], resource: { allow: ["b"] } };

  function configure(box, { settings = Object.keys(SETTINGS), enabled = true } = {}) {
    edit(drop(box, "probe"), { native: { settings } });
    box.configure({ plugins: { probe: { enabled } }, servers: { s: { source: "probe", ...SETTINGS } } });
  }

  scenario("stays the plugin's, and a grant that was stored for it still fits", async (box) => {
    configure(box);
    const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
    const settings = Object.entries(SETTINGS).map(([key, value]) => [`setting ${key}`, asText(value), ""]);
    const covered = JSON.stringify(["server", "probe:s", ["source", "probe", ""], ...settings]);
    assert.equal(await box.fingerprint("probe:s"), `fp1:${createHash("sha256").update(covered).digest("hex")}`);
  });

  scenario("is a filter if the manifest does not list it", async (box) => {
    configure(box, { settings: ["region", "prompts", "resource"] });
    assertLacks(await box.text("show probe:s"), "setting resources");
    configure(box, { settings: ["region", "resource"] });
    assertHas((await box.error("list", 2)).message, "prompts");
  });

  scenario("does not break the config while the plugin is off", async (box) => {
    configure(box, { enabled: false });
    assert.deepEqual((await box.json("config")).servers.s.prompts, SETTINGS.prompts);
  });
});

suite("a folder that is dropped in", () => {
  scenario("is listed and shown at once, with none of its code run", async (box) => {
    const folder = drop(box, "probe");
    edit(folder, { native: { servers: { own: {} } } });
    box.write(join(folder, "skills/greet/SKILL.md"), "---\nname: greet\ndescription: Greets\n---\nSay hello.\n");
    const { state, provides, servers, skills } = await listed(box, "probe");
    assert.deepEqual([state, provides, servers, skills], ["disabled", ["source:probe"], ["probe:own"], ["greet"]]);
    assertHas(await box.text("plugins list"), "source:probe, 1 server, 1 skill");

    box.configure({ plugins: { probe: true } });
    const shown = await box.json("plugins show probe");
    assert.equal(shown.state, "untrusted");
    assertHas(await box.text("plugins show probe"), shown.fingerprint, "probe:own", folder);
    await box.error("call probe:own:config", 4);
    await box.error("plugins show nobody", 2);
    assert.ok(!box.exists(MARK));
  });

  scenario("works once enabled and trusted, until any of its files changes", async (box) => {
    const folder = drop(box, "probe");
    await enable(box, { probe: { colour: "red" } });
    assert.deepEqual((await box.json("call probe:s-probe:config")).structuredContent, { colour: "red" });
    assert.ok(box.exists(MARK));
    box.write(join(folder, "notes.txt"), "new");
    await box.error("call probe:s-probe:config", 4);
  });
});

const rewriteLibrary = (change) => (folder) =>
  fs.writeFileSync(libraryOf(folder), change(fs.readFileSync(libraryOf(folder))));
const editNative = (native) => (folder) => edit(folder, { native });

/** [fault, probe, what is done to its folder, the message] */
const FAULTS = [
  ["another ABI in the manifest", "probe", editNative({ abi: 7 }), /built for ABI version 7, and this Tenon has/],
  ["another ABI in the library", "future", null, /library was built for ABI version 99, and this Tenon has/],
  ["no entry symbol", "entryless", null, /does not export the symbol tenon_plugin_entry/],
  ["an unresolved symbol", "unresolved", null, /undefined symbol: absent_function/],
  ["a missing shared library", "dependent", null, /libtenon_absent\.so: cannot open/],
  ["a missing service", "probe", editNative({ needs: ["teapot/1"] }), /service 'teapot\/1' is provided by no/],
  ["a truncated library", "probe", rewriteLibrary((bytes) => bytes.subarray(0, 5000)), /truncated: it has 5000 bytes/],
  ["another machine's library", "probe", rewriteLibrary((bytes) => bytes.fill(2, 18, 19)), /another architecture/],
  ["a library that is text", "probe", rewriteLibrary(() => "MZ".repeat(100)), /is not an ELF shared library/],
  ["a throwing constructor", "throwing", null, /the constructor gave up/],
];

suite("a faulty plugin is named, and the others work on", () => {
  for (const [fault, probe, spoil, message] of FAULTS) {
    scenario(fault, async (box) => {
      const name = probe === "probe" ? "bad" : probe;
      const folder = drop(box, probe, name);
      spoil?.(folder);
      drop(box, "probe", "good");
      await enable(box, { [name]: {}, good: {} });
      const { tools, errors } = await box.json("tools");
      assert.deepEqual([tools.map((tool) => tool.id), errors.length], [["good:s-good:config"], 1]);
      assert.match(errors[0].message, message);
      const { findings } = await box.json(["plugins", "check", folder], { status: 1 });
      assert.match(findings[0].detail, message);
    });
  }

  scenario("a bare library", async (box) => {
    fs.copyFileSync(libraryOf(drop(box, "probe")), box.path(`${PLUGIN_FOLDER}/stray.so`));
    assertHas((await listed(box, "stray.so")).problem, "stray.so is a bare library", "plugin.json");
    assertHas(await box.text("plugins show stray.so"), "broken", "bare library");
    await enable(box, { probe: {} });
    await box.run("call probe:s-probe:config");
  });

  scenario("two providers of one name", async (box) => {
    for (const name of ["one", "two"]) edit(drop(box, "probe", name), { native: { provides: ["source:same"] } });
    drop(box, "probe", "good");
    const servers = { a: { source: "same" }, b: { source: "good" } };
    const trusted = [(await box.json("plugins show good")).fingerprint];
    box.configure({ plugins: { one: true, two: true, good: true }, servers, trusted });
    await box.trust(...(await box.json("list")).servers.map((server) => server.name));
    const { tools, errors } = await box.json("tools");
    assert.equal(tools[0].id, "good:b:config");
    assertHas(errors[0].message, "'same' is provided by two plugins, 'one' and 'two'");
  });
});

suite("plugins check", () => {
  async function check(box, mishap, status, ...flags) {
    const folder = drop(box, "probe");
    await enable(box, { probe: { mishap } });
    return box.json(["plugins", "check", folder, ...flags], { status });
  }

  scenario("passes a sound plugin, whatever it prints", async (box) => {
    const { steps, findings, output } = await check(box, "chatter", 0);
    const names = ["read its files", "load", "find source:probe", "open source:probe", "destroy"];
    assert.deepEqual([steps.map(({ step }) => step), findings], [names, []]);
    assertHas(output, "forged");
    const { stdout, stderr } = await box.run(`plugins check ${PLUGIN_FOLDER}/probe`);
    assertHas(stdout, "0 findings");
    assertLacks(stdout + stderr, ESC);
  });

  scenario("a clean refusal is no finding", async (box) => {
    assert.equal((await check(box, "refuse", 0)).steps[3].outcome, "refused");
  });

  for (const [mishap, step, detail, ...flags] of [
    ["crash", "open source:probe", /crashed with signal 11|exited with status 1/], // A sanitizer catches the signal.
    ["exit", "open source:probe", /exited with status 0/],
    ["hang", "open source:probe", /hangs: no result after 2 s/, "--timeout=2"],
    ["abort at the end", "exit", /crashed with signal 6/],
  ]) {
    scenario(`${mishap} is a finding that names the step`, async (box) => {
      const { findings } = await check(box, mishap, 1, ...flags);
      assert.deepEqual([findings.length, findings[0].step], [1, step]);
      assert.match(findings[0].detail, detail);
      await box.allProcessesEnd();
    });
  }

  scenario("with nobody to ask, gives the screen and runs nothing", async (box) => {
    copy(box, "probe", "mine");
    const error = await box.error("plugins check mine", 4);
    const [fingerprint] = error.hint.match(/fp1:\w+/);
    assertHas(error.screen, fingerprint);
    assert.ok(!box.exists(MARK));
    const file = box.write("other.yaml", { trusted: [fingerprint] });
    await box.run(["plugins", "check", "mine", "--config", file]);
    await box.error("plugins check nowhere", 2);
  });

  scenario("on a terminal, waits for the answer and stores none", async (box) => {
    copy(box, "probe", "mine");
    for (const answer of ["n", "y"]) {
      const terminal = box.terminal("plugins check mine --timeout 2");
      await terminal.sees(/for this run\? \[y\/N\]/);
      if (answer === "y") await sleep(2200);
      terminal.type(`${answer}\n`);
      await terminal.ends(answer === "y" ? 0 : 4);
      assert.equal(box.exists(MARK), answer === "y");
    }
    await box.error("plugins check mine", 4);
  });
});

suite("install, update and remove", () => {
  const git = (box, ...words) =>
    box.spawn("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...words], { cwd: "src" }).ends();

  scenario("from a folder", async (box) => {
    const source = copy(box, "probe", "src");
    box.write("src/.git/HEAD", "");
    box.script("src/run.sh", "");
    fs.symlinkSync("run.sh", join(source, "link"));
    const yaml = await box.text("plugins install src");
    assert.equal(yaml, "plugins:\n  probe: true");
    assert.deepEqual(fs.readdirSync(box.path(`${PLUGIN_FOLDER}/probe`)).sort(), ["dev.tenon", "link", "plugin.json", "run.sh"]);
    assert.equal(fs.readlinkSync(box.path(`${PLUGIN_FOLDER}/probe/link`)), "run.sh");
    assert.equal(fs.statSync(box.path(`${PLUGIN_FOLDER}/probe/run.sh`)).mode & 0o100, 0o100);
    const record = `${PLUGIN_FOLDER}/.origins/probe.json`;
    assert.deepEqual(JSON.parse(box.read(record)), { version: 1, kind: "folder", location: source });
    assert.equal(fs.statSync(box.path(record)).mode & 0o777, 0o600);
    box.write(box.userFile, yaml);
    assert.equal((await listed(box, "probe")).state, "untrusted");

    const review = box.terminal("review");
    await review.sees(/\[y\/N\]/);
    review.type("y\n");
    await review.ends();
    edit(source, { version: "2.0.0" });
    fs.rmSync(join(source, "link"));
    const updated = await box.json("plugins update probe");
    assert.deepEqual([updated.version, updated.state], ["2.0.0", "untrusted"]);
    assert.ok(!box.exists(`${PLUGIN_FOLDER}/probe/link`));

    const data = box.write("../data/tenon/plugin-data/probe/notes", "kept");
    const removed = await box.json("plugins remove probe");
    assert.deepEqual([removed.data_directory, removed.dropped, box.read(data)], [dirname(data), 1, "kept"]);
    assert.deepEqual([installed(box), box.exists(record), box.exists(MARK)], [[], false, false]);
  });

  scenario("from a git repository, without its hooks or submodules", async (box) => {
    const source = copy(box, "probe", "src");
    box.write("src/.gitmodules", `[submodule "sub"]\npath = sub\nurl = ${box.path("missing")}\n`);
    await git(box, "init");
    await git(box, "add", ".");
    await git(box, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},sub`);
    await git(box, "commit", "-m", "First");
    const hook = box.script("hooks/post-checkout", `touch '${box.path("hook-ran")}'`);
    box.write("../home/.gitconfig", `[core]\nhooksPath = ${dirname(hook)}\n[submodule]\nrecurse = true\n`);
    await box.run(["plugins", "install", `file://${source}`]);
    assert.ok(!box.exists(`${PLUGIN_FOLDER}/probe/.git`));

    edit(source, { version: "2.0.0" });
    assert.notEqual((await box.json("plugins update probe")).version, "2.0.0");
    await git(box, "commit", "-m", "Second", "plugin.json");
    assert.equal((await box.json("plugins update probe")).version, "2.0.0");
    assert.ok(!box.exists("hook-ran") && !box.exists(MARK));
  });

  scenario("a failed update changes nothing", async (box) => {
    const source = copy(box, "probe", "src");
    await box.run("plugins install src");
    const before = await box.json("plugins show probe");
    for (const [spoil, message] of [
      [() => edit(source, { name: "other" }), "now holds the plugin 'other'"],
      [() => fs.truncateSync(libraryOf(source), 100), `${libraryOf(source)} is truncated`],
      [() => box.spawn("mkfifo", ["src/pipe"]).ends(), "pipe is not a file, a folder or a link"],
      [() => fs.rmSync(source, { recursive: true }), "has no plugin.json"],
      [() => box.write(`${PLUGIN_FOLDER}/.origins/probe.json`, { version: 2, location: source }), "from a newer Tenon"],
    ]) {
      await spoil();
      assertHas((await box.error("plugins update probe", 2)).message, message);
      assert.deepEqual([await box.json("plugins show probe"), installed(box)], [before, ["probe"]]);
    }
  });

  scenario("of two installs at once, one wins", async (box) => {
    copy(box, "probe", "src");
    const runs = [1, 2].map(() => box.run("plugins install src").then(Boolean, (error) => error.message));
    const losers = (await Promise.all(runs)).filter((outcome) => outcome !== true);
    assert.deepEqual([losers.length, installed(box)], [1, ["probe"]]);
    assertHas(losers[0], "already installed");
  });

  scenario("nothing outside the plugin directory is touched", async (box) => {
    const mine = copy(box, "probe", "mine");
    box.configure({ plugin_dirs: [mine] });
    assertHas((await box.error("plugins remove probe", 2)).message, "outside");
    assertHas((await box.error("plugins remove stdio", 2)).message, "ships with Tenon");
    assertHas((await box.error("plugins remove ../../../work/mine", 2)).message, "no plugin named");
    assertHas((await box.error(["plugins", "install", copy(box, "probe", "twin", "stdio")], 2)).message, "already at");
    fs.symlinkSync(mine, box.path(`${PLUGIN_FOLDER}/linked`));
    assertHas((await box.error("plugins update probe", 2)).message, "was not put there by");
    await box.run("plugins remove probe");
    assert.deepEqual([installed(box), manifestOf(mine).name], [[], "probe"]);
  });

  scenario("git gets no command for a URL", async (box) => {
    for (const url of ["ext::touch ran", "ext://touch ran", "--upload-pack=touch ran@x:y"]) {
      await box.error(["plugins", "install", "--", url], 2);
    }
    assert.ok(!box.exists("ran"));
  });

  scenario("credentials in a URL reach its server, and nowhere else", async (box, context) => {
    const source = copy(box, "probe", "src");
    await git(box, "init");
    await git(box, "add", ".");
    await git(box, "commit", "-m", "First");
    const server = createServer(async (request, response) => {
      if (request.headers.authorization !== `Basic ${btoa("me:hunter/2")}`) {
        return response.writeHead(401, { "WWW-Authenticate": "Basic" }).end();
      }
      const isGreeting = request.method === "GET";
      const words = ["upload-pack", "--stateless-rpc", ...(isGreeting ? ["--advertise-refs"] : []), source];
      const env = { ...box.env, GIT_PROTOCOL: "version=2" };
      const answer = execFileSync("git", words, { env, input: await buffer(request) });
      const type = `application/x-git-upload-pack-${isGreeting ? "advertisement" : "result"}`;
      return response.writeHead(200, { "Content-Type": type }).end(answer);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    context.after(() => server.close());
    const where = `127.0.0.1:${server.address().port}/probe.git`;

    const refused = await box.run(`plugins install http://me:hunter3@${where}`, { status: 3 });
    const malformed = await box.run(`plugins install http://me:hunter/2@${where}`, { status: 2 });
    const done = await box.run(`plugins install http://me:hunter%2F2@${where} --json`);
    const record = box.read(`${PLUGIN_FOLDER}/.origins/probe.json`);
    assert.equal(JSON.parse(record).location, `http://${where}`);
    for (const { stdout, stderr } of [refused, malformed, done]) assertLacks(stdout + stderr, "hunter");
    assertHas((await box.error("plugins update probe", 3)).message, "terminal prompts disabled");
  });
});
