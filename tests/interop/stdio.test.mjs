// Servers as child processes: their pipes, their failures, their end and their environment.
import assert from "node:assert/strict";

import { scenario, suite } from "./support/sandbox.mjs";
import { mock, MOCK_SERVER, mockWithTools, Recording } from "./support/servers.mjs";
import { assertHas, assertLacks, namesOf } from "./support/text.mjs";
import { until } from "./support/wait.mjs";

const MIB = 1 << 20;

suite("pipes", () => {
  scenario("lines on stdout that are not JSON-RPC are skipped, with one warning", async (box) => {
    await box.use({ m: mock("--noise") });
    const { stdout, stderr } = await box.run("call m:echo text=hello");
    assert.equal(stdout, "hello\n");
    assert.equal(stderr.match(/warning/gi)?.length, 1, stderr);
    assertHas(await box.text("logs m"), "Mock server listening");
  });

  scenario("a flood on stderr blocks nothing, and is not all kept", async (box) => {
    await box.use({ m: mock("--flood", String(MIB)) });
    const { stdout, stderr } = await box.run("call m:progress steps=20");
    assert.deepEqual([stdout, stderr], ["finished\n", ""]);
    const kept = box.filesUnder(box.stateFolder).reduce((sum, file) => sum + box.read(file).length, 0);
    assert.ok(kept < 10 * MIB, `${kept} bytes were kept`);
  });

  scenario("a line of 20 MiB arrives whole", async (box) => {
    await box.use({ m: mock() });
    assert.ok((await box.text(`call m:big bytes=${20 * MIB}`)) === "x".repeat(20 * MIB));
  });

  scenario("a request far larger than a pipe is sent whole", async (box) => {
    await box.use({ m: mock() });
    const text = "0123456789".repeat(MIB / 2);
    box.write("large.txt", text);
    assert.ok((await box.text("call m:echo text@=large.txt")) === text);
  });

  scenario("a line that never ends is refused by the name of the limit", async (box) => {
    await box.use({ m: mock() });
    const error = await box.error("call m:endless", 3);
    assertHas(error.message + error.hint, "max_message_bytes");
  });
});

suite("failures", () => {
  scenario("a missing command is named, with the folders that were tried", async (box) => {
    const folder = box.folder("empty");
    box.configure({ servers: { m: { command: "no-such-server", env: { PATH: folder } } } });
    await box.trust("m");
    const error = await box.error("call m:echo", 3);
    assert.deepEqual([error.server, error.stage], ["m", "launch"]);
    assertHas(error.message + error.hint, "no-such-server", folder);
  });

  scenario("a command is looked up on the entry's own PATH", async (box) => {
    box.script("bin/only-here", `exec '${MOCK_SERVER}'`);
    await box.use({ m: { command: "only-here", env: { PATH: `${box.path("bin")}:\${PATH}` } } });
    assert.equal(await box.text("call m:echo text=found"), "found");
  });

  scenario("a command that can't be executed, and a missing cwd, each say so", async (box) => {
    await box.use({ plain: { command: box.write("plain", "text") }, lost: { ...mock(), cwd: box.path("absent") } });
    assert.match((await box.error("call plain:echo", 3)).message, /permission|executable/i);
    assertHas((await box.error("call lost:echo", 3)).message, box.path("absent"));
  });

  scenario("an exit at the start is reported with status and stderr, without waiting", async (box) => {
    const seen = new Recording(box);
    await box.use({ m: seen.of(mock("--exit-at-start", "missing API key")) }, { connection_timeout: 600 });
    const { stdout, stderr } = await box.run("call m:echo", { status: 3 });
    assert.equal(stdout, "");
    assertHas(stderr, "status 1", "missing API key");
    assert.ok(seen.starts <= 2, `it was started ${seen.starts} times`);
  });

  scenario("a crash in a call is reported with status and stderr, and the call is not repeated", async (box) => {
    const seen = new Recording(box);
    await box.use({ m: seen.of(mock()) });
    assertHas(
      (await box.run("call m:crash status=7 text=out-of-memory", { status: 3 })).stderr,
      "status 7",
      "out-of-memory",
    );
    assert.equal(seen.received("tools/call").length, 1);
    assert.equal(seen.starts, 1);

    assertHas(await box.text("logs m"), "status 7");
    assert.equal(await box.text("call m:echo text=back"), "back");
  });

  scenario("death by a signal names the signal", async (box) => {
    await box.use({ m: mock() });
    assert.match((await box.error("call m:crash signal=SIGKILL", 3)).message, /SIGKILL|signal 9|Killed/);
  });

  scenario("a crash is noticed though a grandchild holds the pipes open", async (box) => {
    await box.use({ m: { command: box.script("leaky", `sleep 600 &\nexec '${MOCK_SERVER}'`) } });
    assertHas((await box.error("call m:crash status=7", 3)).message, "status 7");
  });

  scenario("a server that hangs runs into connection_timeout", async (box) => {
    await box.use({ m: { ...mock("--hang"), connection_timeout: 1 } });
    const error = await box.error("call m:echo", 3);
    assert.deepEqual([error.server, error.stage], ["m", "handshake"]);
    assertHas(error.message + error.hint, "connection_timeout");
  });

  scenario("broken servers cost only their own tools", async (box) => {
    await box.use({
      good: mockWithTools(["works"]),
      missing: { command: "no-such-server" },
      dying: mock("--exit-at-start", "bad key"),
      silent: { ...mock("--hang"), connection_timeout: 1 },
    });
    const { tools, errors } = await box.json("tools");
    assert.deepEqual(namesOf(tools), ["works"]);
    assert.deepEqual(errors.map((error) => error.server).sort(), ["dying", "missing", "silent"]);
    assert.equal(await box.text("call good:works"), "ran works");
  });
});

suite("no process outlives Tenon", () => {
  /** A wrapper, such as npx, around a server that ignores both the end of its input and SIGTERM. */
  const wrapped = (box) => ({ command: box.script("wrapper", `sleep 600 &\n'${MOCK_SERVER}' --stubborn\nexit`) });

  scenario("after an ordinary end", async (box) => {
    await box.use({ m: wrapped(box) });
    await box.run("call m:echo");
    await box.allProcessesEnd();
  });

  scenario("after the server itself has left a child behind", async (box) => {
    await box.use({ m: { command: box.script("leaky", `sleep 600 &\nexec '${MOCK_SERVER}'`) } });
    await box.run("call m:echo");
    await box.allProcessesEnd();
  });

  scenario("after SIGKILL in the middle of a call", async (box) => {
    const seen = new Recording(box);
    await box.use({ m: seen.of(wrapped(box)) });
    const tenon = box.start("call m:sleep ms=600000");
    await until("the call to arrive", () => seen.received("tools/call").length > 0);
    assert.ok(box.processes().length >= 4, "Tenon, the wrapper and its two children are all in sight");
    tenon.kill("SIGKILL");
    await tenon.ends("SIGKILL");
    await box.allProcessesEnd();
  });
});

suite("the server's environment", () => {
  const processOf = async (box, server, options) => JSON.parse(await box.text(`call ${server}:process`, options));

  scenario("only harmless variables pass, unless inherit_env is set", async (box) => {
    await box.use({ closed: { ...mock(), env: { OWN: "value" } }, open: { ...mock(), inherit_env: true } });
    const env = { CLOUD_KEY: "private", LC_TIME: "C", NO_PROXY: "localhost" };
    const closed = (await processOf(box, "closed", { env })).env;
    assert.deepEqual(
      [closed.CLOUD_KEY, closed.OWN, closed.HOME, closed.PATH, closed.LC_TIME, closed.NO_PROXY],
      [undefined, "value", box.home, box.env.PATH, "C", "localhost"],
    );
    assert.equal((await processOf(box, "open", { env })).env.CLOUD_KEY, "private");
  });

  scenario("${VAR} comes from the environment, else from .env, else from its default", async (box) => {
    box.write("../config/tenon/.env", '\ufeff# keys\r\nA=from-file\r\nB="from file"\r\nUNUSED=1\r\n');
    await box.use({ m: { ...mock(), env: { A: "${A}", B: "<${B}>", C: "${C:-fallback}", D: "$${A}" } } });
    const { env } = await processOf(box, "m", { env: { A: "from-shell" } });
    assert.deepEqual(
      [env.A, env.B, env.C, env.D, env.UNUSED],
      ["from-shell", "<from file>", "fallback", "${A}", undefined],
    );
  });

  scenario("an unset variable fails that one server, by name", async (box) => {
    await box.use({ needy: { ...mock(), env: { KEY: "${ABSENT_KEY}" } }, other: mock() });
    const error = await box.error("call needy:echo", 2);
    assert.equal(error.server, "needy");
    assertHas(error.message, "ABSENT_KEY");
    await box.run("call other:echo");
  });

  scenario("cwd is home by default, and takes ~, relative paths and ${PWD}", async (box) => {
    const cases = {
      unset: [undefined, box.home],
      tilde: ["~/docs", box.folder("../home/docs")],
      relative: ["near", box.folder("../config/tenon/near")],
      caller: ["${PWD}", box.work],
    };
    await box.use(Object.fromEntries(Object.entries(cases).map(([name, [cwd]]) => [name, { ...mock(), cwd }])));
    for (const [name, [, expected]] of Object.entries(cases)) assert.equal((await processOf(box, name)).cwd, expected);
  });

  scenario("a secret reaches the server, and no message, log or state file", async (box) => {
    const secret = "tok-5f1c9a7e42d0b836";
    const env = { API_TOKEN: secret };
    const leaky = box.script("leaky", `echo "rejected $TOKEN" >&2; exit 1`);
    await box.use({
      m: { ...mock(), env: { TOKEN: "${API_TOKEN}" } },
      leaky: { command: leaky, env: { TOKEN: "${API_TOKEN}" } },
    });
    assert.equal((await processOf(box, "m", { env })).env.TOKEN, secret);

    const runs = [
      await box.run("call leaky:echo -v", { env, status: 3 }),
      await box.run("call leaky:echo --json", { env, status: 3 }),
      await box.run(`call m:error text=rejected-${secret} -v`, { env, status: 1 }),
      await box.run(`call m:log text=rejected-${secret} -v`, { env }),
      await box.run("logs leaky"),
      await box.run("logs m --json"),
    ];
    for (const { output } of runs) {
      assertHas(output, "rejected");
      assertLacks(output, secret);
    }
    for (const command of ["list", "show m", "show m --json"])
      assertLacks((await box.run(command, { env })).output, secret);
    for (const file of box.filesUnder(box.stateFolder)) assertLacks(box.read(file), secret);
  });
});
