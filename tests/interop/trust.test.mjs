// Nothing runs until a person, or a fingerprint in the user's own file, says so.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";

import { scenario, suite } from "./support/sandbox.mjs";
import { answering, QUESTION } from "./support/screens.mjs";
import { mock, MOCK_SERVER, Recording } from "./support/servers.mjs";
import { assertHas, assertLacks, CTRL_C, ESC } from "./support/text.mjs";

const sha256 = (file) => createHash("sha256").update(readFileSync(file)).digest("hex");
const storeOf = (box) => join(box.stateFolder, "trust.json");
const launchScript = (box, name, comment = "") => box.script(name, `exec '${MOCK_SERVER}' # ${comment}`);

async function trustOf(box, name, options) {
  return (await box.json("list", options)).servers.find((server) => server.name === name).trust;
}

const approve = (box, name) => answering(box, `call ${name}:echo`, ["y"]);

suite("with no terminal", () => {
  scenario("no command starts an untrusted server", async (box) => {
    const seen = new Recording(box);
    box.write("tenon.yaml", { servers: { m: seen.of(mock()) } });
    for (const command of ["list", "show m", "status", "logs m"]) await box.run(command);
    for (const command of ["call m:echo", "tools m", "info m", "test m"]) await box.run(command, { status: 4 });
    await box.run("call m:echo", { status: 4, input: "y\n" });
    assert.equal(seen.starts, 0);
  });

  scenario("no library is loaded from the working directory", async (box) => {
    box.write("libstdc++.so.6", "not a library");
    await box.run("list");
  });

  scenario("status 4 comes with the screen and both ways to approve", async (box) => {
    box.configure({ servers: { m: mock() } });
    const { stdout, stderr } = await box.run("call m:echo", { status: 4 });
    assert.equal(stdout, "");
    assertHas(
      stderr,
      MOCK_SERVER,
      sha256(MOCK_SERVER),
      "terminal",
      "trusted:",
      await box.fingerprint("m"),
      box.userFile,
    );
    const error = await box.error("call m:echo", 4);
    assert.deepEqual([error.server, error.stage], ["m", "trust"]);

    await box.trust("m");
    assert.equal(await trustOf(box, "m"), "trusted");
    await box.run("call m:echo");
  });

  scenario("review refuses to run", async (box) => {
    box.configure({ servers: { m: mock() } });
    assertHas((await box.run("review", { status: 4, input: "y\n" })).stderr, "terminal");
    assert.equal(await trustOf(box, "m"), "untrusted");
  });
});

suite("the screen", () => {
  scenario("shows all that decides what runs", async (box) => {
    const script = box.write("server.sh", "# a server");
    const env = { LEVEL: "${LOG_LEVEL}", API_KEY: "literal-key-4471" };
    const entry = { command: "/bin/sh", args: [script, "--flag"], env, cwd: box.folder("place"), inherit_env: true };
    box.configure({ servers: { m: entry } });
    const screen = await box.text("show m", { env: { LOG_LEVEL: "from-the-shell" } });
    assertHas(screen, sha256("/bin/sh"), script, sha256(script), "--flag", entry.cwd, "API_KEY", "LOG_LEVEL");
    assert.match(screen, /inherit/i);
    assertLacks(screen, "literal-key-4471", "from-the-shell");
  });

  scenario("says that a launcher fetches code which no hash covers", async (box) => {
    box.configure({
      servers: { m: { command: box.script("bin/npx", "exit 1"), args: ["-y", "some-server"] }, plain: mock() },
    });
    assert.match(await box.text("show m"), /fetch|download/i);
    assert.doesNotMatch(await box.text("show plain"), /fetch|download/i);
  });

  scenario("can't be redrawn by the entry that it shows", async (box) => {
    box.write("tenon.yaml", { servers: { m: mock(`hidden${ESC}[2K\rharmless`, "one\ntwo") } });
    const screen = await box.text("show m");
    assertHas(screen, "hidden", "harmless");
    assertLacks(screen, ESC, "\r", "one\ntwo");
  });

  scenario("yes starts the server, and is remembered in a private file", async (box) => {
    const seen = new Recording(box);
    box.configure({ servers: { m: seen.of(mock()) } });
    const config = box.read(box.userFile);
    const terminal = box.terminal("call m:echo text=it-ran");
    await terminal.sees(QUESTION);
    assertHas(terminal.stdout, sha256(MOCK_SERVER));
    assert.equal(seen.starts, 0);
    terminal.type("y\n");
    assertHas((await terminal.ends()).stdout, "it-ran");

    assert.equal(await box.text("call m:echo text=again"), "again");
    assert.equal(statSync(storeOf(box)).mode & 0o077, 0);
    assert.equal(box.read(box.userFile), config);
  });

  scenario("no, a bare Enter and Ctrl-C start nothing", async (box) => {
    const seen = new Recording(box);
    box.configure({ servers: { m: seen.of(mock()) } });
    await answering(box, "call m:echo", ["n"], 4);
    await answering(box, "call m:echo", [""], 4);
    const terminal = box.terminal("call m:echo");
    await terminal.sees(QUESTION);
    terminal.type(CTRL_C);
    await terminal.ends(130);
    assert.equal(seen.starts, 0);
    assert.equal(await trustOf(box, "m"), "untrusted");
  });

  scenario("test asks first and records nothing", async (box) => {
    box.configure({ servers: { m: mock() } });
    await answering(box, "test m", ["y"]);
    assert.deepEqual(box.filesUnder(box.stateFolder), []);
    await box.run("call m:echo", { status: 4 });
  });

  scenario("review goes through each pending server, and starts none", async (box) => {
    const seen = new Recording(box);
    box.configure({ servers: { first: seen.of(mock()), second: seen.of(mock()), known: mock() } });
    await box.trust("known");
    const shown = await answering(box, "review", ["y", "n"], 4);
    assertLacks(shown, "known");
    assert.deepEqual([await trustOf(box, "first"), await trustOf(box, "second")], ["trusted", "untrusted"]);
    assert.equal(seen.starts, 0);
  });
});

suite("a change", () => {
  scenario("of arguments asks again, and says what changed", async (box) => {
    box.write("tenon.yaml", { servers: { m: mock("old-argument") } });
    await approve(box, "m");
    const seen = new Recording(box);
    box.write("tenon.yaml", { servers: { m: seen.of(mock("new-argument")) } });
    assert.equal(await trustOf(box, "m"), "changed");
    assertHas((await box.run("call m:echo", { status: 4 })).stderr, "old-argument", "new-argument");
    assert.equal(seen.starts, 0);

    assert.match(await approve(box, "m"), /changed/i);
    await box.run("call m:echo");
  });

  for (const [part, entryFor] of Object.entries({
    binary: (file) => ({ command: file }),
    script: (file) => ({ command: "/bin/sh", args: [file] }),
  })) {
    scenario(`of the ${part} is noticed, even at the same size and time`, async (box) => {
      const file = launchScript(box, "server", "one");
      utimesSync(file, 1e9, 1e9);
      box.configure({ servers: { m: entryFor(file) } });
      await approve(box, "m");
      const before = sha256(file);

      launchScript(box, "server", "two");
      utimesSync(file, 1e9, 1e9);
      const { stderr } = await box.run("call m:echo", { status: 4 });
      assert.match(stderr, /changed/i);
      assertHas(stderr, before.slice(0, 12), sha256(file));
    });
  }

  scenario("of anything shown changes the fingerprint, and of anything else does not", async (box) => {
    const base = { ...mock("a", "b"), env: { TOKEN: "${TOKEN}", API_KEY: "one" } };
    async function fingerprintWith(changes, env) {
      box.configure({ servers: { m: { ...base, ...changes } } });
      return box.fingerprint("m", { env });
    }
    const original = await fingerprintWith({});
    assert.match(original, /^fp1:/);
    for (const changes of [
      { args: ["b", "a"] },
      { args: ["a b"] },
      { env: { ...base.env, TOKEN: "${OTHER}" } },
      { env: { ...base.env, API_KEY: "two" } },
      { cwd: box.work },
      { inherit_env: true },
      { data_args: ["a"] },
    ]) {
      assert.notEqual(await fingerprintWith(changes), original, JSON.stringify(changes));
    }
    assert.equal(await fingerprintWith({ description: "new", call_timeout: 5 }, { TOKEN: "rotated" }), original);
  });

  scenario("of a file under data_args asks nothing", async (box) => {
    const data = box.write("notes.db", "before");
    await box.use({ marked: { ...mock(data), data_args: [data] }, unmarked: mock(data) });
    box.write("notes.db", "after");
    await box.run("call marked:echo");
    await box.run("call unmarked:echo", { status: 4 });
  });
});

suite("a repository", () => {
  scenario("a yes to a script inside it lasts for one run", async (box) => {
    box.makeRepository();
    box.write("tenon.yaml", { servers: { m: { command: "/bin/sh", args: [launchScript(box, "server.sh")] } } });
    assertHas(await approve(box, "m"), "repository");
    await box.run("call m:echo", { status: 4 });
  });

  scenario("a home folder is none", async (box) => {
    box.write("../home/.git/HEAD", "ref: refs/heads/main\n");
    box.configure({ servers: { m: { command: "/bin/sh", args: [launchScript(box, "../home/server.sh")] } } });
    const terminal = box.terminal("call m:echo", { cwd: box.home });
    await terminal.sees(QUESTION);
    terminal.type("y\n");
    await terminal.ends();
    await box.run("call m:echo", { cwd: box.home });
  });

  scenario("values from its .env are shown unmasked, and are part of the fingerprint", async (box) => {
    box.write("tenon.yaml", { servers: { m: { ...mock(), env: { API_TOKEN: "${FROM_PROJECT}" } } } });
    box.write(".env", "FROM_PROJECT=chosen-by-the-project\n");
    assertHas(await box.text("show m"), "chosen-by-the-project");
    await box.trust("m");
    await box.run("call m:echo");
    box.write(".env", "FROM_PROJECT=something-else\n");
    await box.run("call m:echo", { status: 4 });
  });

  scenario("its tenon.yaml can't trust itself", async (box) => {
    const servers = { m: mock() };
    box.write("tenon.yaml", { servers });
    box.write("tenon.yaml", { servers, trusted: [await box.fingerprint("m")] });
    await box.run("call m:echo", { status: 4 });
    assertHas((await box.json("list")).warnings.join("\n"), "trusted");
  });

  scenario("trusted: in a --config file counts only outside it", async (box) => {
    const servers = { m: mock() };
    box.write("chosen.yaml", { servers });
    const { fingerprint } = await box.json("show m --config chosen.yaml");
    box.write("chosen.yaml", { servers, trusted: [fingerprint] });
    await box.run("call m:echo --config chosen.yaml");

    box.makeRepository();
    const { stderr } = await box.run("call m:echo --config chosen.yaml", { status: 4 });
    assert.match(stderr, /warning.*trusted/i);
    await box.run("call m:echo", { env: { TENON_CONFIG: "chosen.yaml" }, status: 4 });

    box.configure({ trusted: [fingerprint] });
    await box.run("call m:echo --config chosen.yaml");
  });

  scenario("its URLs are screened, and the user's are not", async (box) => {
    const entry = { url: "http://127.0.0.1:9/mcp" }; // Listed only; nothing connects.
    box.makeRepository();
    box.configure({ servers: { own: entry } });
    box.write("tenon.yaml", { servers: { theirs: entry } });
    box.write("chosen.yaml", { servers: { chosen: entry } });
    assert.equal(await trustOf(box, "own"), "trusted");
    assert.equal(await trustOf(box, "theirs"), "untrusted");
    assert.equal(await trustOf(box, "chosen", { env: { TENON_CONFIG: "chosen.yaml" } }), "untrusted");
  });
});

suite("stored grants", () => {
  scenario("a yes to a binary that can't be read is not one of them", async (box) => {
    box.configure({ servers: { m: { command: box.path("not-there-yet") } } });
    await answering(box, "review", ["y"]);
    assert.equal(await trustOf(box, "m"), "untrusted");
    launchScript(box, "not-there-yet");
    await box.run("call m:echo", { status: 4 });
  });

  scenario("untrust drops one, and --all the rest", async (box) => {
    box.configure({ servers: { a: mock(), b: mock(), c: mock() } });
    await answering(box, "review", ["y", "y", "y"]);
    const states = async () => (await box.json("list")).servers.map((server) => server.trust);
    await box.run("untrust b");
    assert.deepEqual(await states(), ["trusted", "untrusted", "trusted"]);
    await box.json("untrust --all");
    assert.deepEqual(await states(), ["untrusted", "untrusted", "untrusted"]);
  });

  scenario("answers given at once in several terminals are all kept", async (box) => {
    const names = ["a", "b", "c", "d"];
    box.configure({ servers: Object.fromEntries(names.map((name) => [name, mock()])) });
    const terminals = names.map((name) => box.terminal(`call ${name}:echo`));
    for (const terminal of terminals) await terminal.sees(QUESTION);
    for (const terminal of terminals) terminal.type("y\n");
    for (const terminal of terminals) await terminal.ends();
    for (const name of names) assert.equal(await trustOf(box, name), "trusted");
  });

  scenario("a corrupt store is reported and trusts nothing", async (box) => {
    box.configure({ servers: { m: mock() } });
    await approve(box, "m");
    box.write(storeOf(box), box.read(storeOf(box)).trimEnd().slice(0, -1));
    const { servers, warnings } = await box.json("list");
    assert.equal(servers[0].trust, "untrusted");
    assertHas(warnings.join("\n"), storeOf(box));
    await box.run("call m:echo", { status: 4 });
  });

  scenario("list warns of a grant whose server is gone, until it is dropped", async (box) => {
    box.configure({ servers: { departed: mock() } });
    await approve(box, "departed");
    box.configure({ servers: {} });
    assertHas((await box.run("list")).output, "departed");
    assertHas((await box.json("list")).warnings.join("\n"), "departed");
    await box.run("untrust departed");
    assert.deepEqual((await box.json("list")).warnings, []);
  });
});
