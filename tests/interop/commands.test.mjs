// Each command, as text and as JSON, and the config files behind them.
import assert from "node:assert/strict";

import { scenario, suite } from "./support/sandbox.mjs";
import { LAST_HANDSHAKE, mock, MOCK_SERVER, mockWithTools, Recording, STATELESS } from "./support/servers.mjs";
import { assertHas, assertLacks, ESC, namesOf } from "./support/text.mjs";

const lineWith = (text, part) => text.split("\n").find((line) => line.includes(part)) ?? "";

suite("commands", () => {
  scenario("help has examples for every command", async (box) => {
    const overview = await box.text("--help");
    for (const command of "list show add review untrust test status info logs tools call plugins".split(" ")) {
      assertHas(overview, command);
      assert.match(await box.text([command, "--help"]), new RegExp(`Examples?:[^]*tenon`), command);
    }
    assert.match(await box.text("--version"), /\d+\.\d+\.\d+/);
  });

  scenario("wrong usage and unknown names give status 2", async (box) => {
    box.configure({ servers: { m: mock() } });
    const named = ["show", "test", "info", "logs", "tools", "untrust"].map((command) => `${command} nobody`);
    for (const args of ["frobnicate", "list --frobnicate", "call", "show", "list --timeout soon", ...named]) {
      const { stdout, stderr } = await box.run(args, { status: 2 });
      assert.equal(stdout, "", args);
      assert.notEqual(stderr, "", args);
      await box.error(args, 2);
    }
  });

  scenario("list is the default, and tells a new user how to begin", async (box) => {
    assertHas((await box.run("")).output, "tenon add");
    assert.deepEqual(await box.json("list"), { servers: [], warnings: [] });
  });

  scenario("list names the servers and starts nothing", async (box) => {
    const seen = new Recording(box);
    await box.use({ mine: seen.of(mock()), off: { ...mock(), enabled: false } });
    const project = box.write("tenon.yaml", { servers: { theirs: mock() } });
    const { servers } = await box.json("list");
    assert.deepEqual(
      servers.map(({ name, transport, enabled, origin }) => [name, transport, enabled, origin]),
      [
        ["mine", "stdio", true, box.userFile],
        ["off", "stdio", false, box.userFile],
        ["theirs", "stdio", true, project],
      ],
    );
    const text = await box.text("list");
    assertHas(lineWith(text, "theirs"), "untrusted");
    assert.equal(await box.text(""), text);
    assert.equal(seen.starts, 0);
  });

  scenario("show gives one fingerprint as text and as JSON", async (box) => {
    box.configure({ servers: { m: mock() } });
    const { name, fingerprint } = await box.json("show m");
    assert.equal(name, "m");
    assertHas(await box.text("show m"), fingerprint);
  });

  scenario("add prints a block that works when pasted, and writes nothing", async (box) => {
    const tools = JSON.stringify([{ name: "odd", description: "a: b # c 'd'", inputSchema: { type: "object" } }]);
    const block = await box.text(["add", "pasted", MOCK_SERVER, "--tools", tools]);
    assertHas(JSON.stringify(await box.json("add web https://mcp.example.com/mcp")), "https://mcp.example.com/mcp");
    assert.deepEqual(box.filesUnder(".."), []);

    box.write("tenon.yaml", block);
    await box.trust("pasted");
    assert.equal(await box.text("call pasted:odd"), "ran odd");
  });

  scenario("test says whether a server can be reached", async (box) => {
    await box.use({ good: mockWithTools(["one", "two"]), bad: mock("--exit-at-start", "no licence") });
    assert.match(await box.text("test good"), /2 tools/);
    const good = await box.json("test good");
    assert.equal(good.reachable, true);
    assert.ok(good.tools && !good.error);

    assertHas((await box.run("test bad", { status: 3 })).output, "no licence");
    const bad = await box.json("test bad", { status: 3 });
    assert.equal(bad.reachable, false);
    assertHas(JSON.stringify(bad.error), "no licence");
  });

  scenario("status gives each server's state", async (box) => {
    const servers = { good: mockWithTools(["one", "two"]), off: { ...mock(), enabled: false }, unseen: mock() };
    box.configure({ servers: { ...servers, bad: mock("--exit-at-start", "no licence") } });
    await box.trust("good", "bad");
    const report = (await box.json("status")).servers;
    assert.deepEqual(Object.fromEntries(report.map(({ name, state }) => [name, state])), {
      good: "connected",
      off: "disabled",
      unseen: "untrusted",
      bad: "failed",
    });
    assert.equal(report[0].tools, 2);
    assert.match(lineWith(await box.text("status"), "good"), /connected.*2/);
  });

  scenario("info gives the revision, capabilities and instructions", async (box) => {
    await box.use({ m: mock() });
    for (const command of ["info m", "info m --json"]) {
      assertHas(
        await box.text(command),
        LAST_HANDSHAKE,
        "mock-server",
        "1.2.3",
        "logging",
        "Ask the mock for a fault.",
      );
    }
  });

  for (const revision of [LAST_HANDSHAKE, STATELESS]) {
    scenario(`logs has stderr and log messages from earlier runs under ${revision}`, async (box) => {
      const seen = new Recording(box);
      await box.use({ m: seen.of(mock("--revision", revision)), other: mock() });
      await box.run("call m:stderr text=first-run");
      await box.run("call m:log text=second-run");
      seen.clear();
      assert.match(await box.text("logs m"), /first-run[^]*second-run/);
      assert.match(JSON.stringify(await box.json("logs m")), /first-run.*second-run/);
      assertLacks(await box.text("logs other"), "-run");
      assert.equal(seen.starts, 0);
    });
  }

  scenario("tools gives signatures and marks", async (box) => {
    await box.use({ m: mock(), other: mockWithTools(["elsewhere"]) });
    const text = await box.text("tools m");
    assert.match(lineWith(text, "echo"), /text.*string.*read-only/);
    assertHas(lineWith(text, "crash"), "destructive");
    assertLacks(lineWith(text, "sleep"), "read-only", "destructive");
    assertLacks(text, "elsewhere");

    const { tools, errors } = await box.json("tools");
    const { id, source, wire_name, inputSchema } = tools.find((tool) => tool.name === "echo");
    assert.deepEqual([id, source, wire_name], ["m:echo", "m", "m__echo"]);
    assert.deepEqual(inputSchema, { type: "object", properties: { text: { type: "string" } } });
    assert.ok(namesOf(tools).includes("elsewhere"));
    assert.deepEqual(errors, []);
  });

  scenario("plugins list has the stdio transport", async (box) => {
    const { plugins } = await box.json("plugins list");
    const stdio = plugins.find((plugin) => plugin.name === "stdio");
    assert.equal(stdio.state, "enabled");
    assert.deepEqual(stdio.provides, ["transport:stdio"]);
    assertHas(lineWith(await box.text("plugins list"), "stdio"), "enabled");
  });

  scenario("colour appears only on a terminal, and not under NO_COLOR", async (box) => {
    assertHas((await box.terminal("show nobody").ends(2)).stdout, `${ESC}[`);
    assertLacks((await box.terminal("show nobody", { env: { NO_COLOR: "1" } }).ends(2)).stdout, ESC);
    assertLacks((await box.run("show nobody", { status: 2 })).output, ESC);
  });
});

suite("config files", () => {
  scenario("a file that does not parse loads nothing, and says where", async (box) => {
    await box.use({ m: mock() });
    const project = box.write("tenon.yaml", "servers:\n  a:\n    command: x\n   args: []\n");
    assert.match((await box.run("call m:echo", { status: 2 })).stderr, /tenon\.yaml:4:\d+/);
    const error = await box.error("list", 2);
    assert.equal(error.stage, "config");
    assertHas(error.message, project);
  });

  scenario("a byte order mark, CRLF and comments change nothing", async (box) => {
    box.write("tenon.yaml", `\ufeff# servers\r\nservers:\r\n  m:\r\n    command: ${MOCK_SERVER} # the mock\r\n`);
    await box.trust("m");
    assert.equal(await box.text("call m:echo text=hello"), "hello");
  });

  scenario("a misspelt guard is an error, since ignoring it would allow what it forbids", async (box) => {
    for (const config of [{ aprovals: { deny: ["*"] } }, { sanitise: { max_bytes: 9 } }, { servers: { m: { command: "m", tool: { deny: ["*"] } } } }]) {
      box.configure(config);
      assertHas((await box.error("list", 2)).message, "did you mean");
    }
  });

  scenario("an unknown key is reported with the nearest known one", async (box) => {
    box.configure({ servers: { m: { ...mock(), call_timout: 5 } } });
    assertHas((await box.json("list")).warnings.join("\n"), "call_timout", "call_timeout");
  });

  scenario("a project's file is found from below, up to the root of the repository", async (box) => {
    const cwd = box.folder("src/deep");
    box.write("tenon.yaml", { servers: { m: mock() } });
    assert.deepEqual((await box.json("list", { cwd })).servers, []);
    box.makeRepository();
    await box.trust("m");
    assert.equal(JSON.parse(await box.text("call m:process", { cwd })).cwd, box.work);
  });

  scenario("a project can't take over a name of the user's", async (box) => {
    await box.use({ shared: mockWithTools(["mine"]) });
    box.write("tenon.yaml", { servers: { shared: mockWithTools(["theirs"]) } });
    assert.deepEqual(namesOf((await box.json("tools")).tools), ["mine"]);
    assertHas((await box.json("list")).warnings.join("\n"), "shared");
  });

  scenario("--config and TENON_CONFIG replace both files", async (box) => {
    box.configure({ servers: { user: mock() } });
    box.write("tenon.yaml", { servers: { project: mock() } });
    box.write("chosen.yaml", { servers: { chosen: mock() } });
    const listed = async (args, env) => namesOf((await box.json(args, { env })).servers);
    assert.deepEqual(await listed("--config chosen.yaml list"), ["chosen"]);
    assert.deepEqual(await listed("list", { TENON_CONFIG: "chosen.yaml" }), ["chosen"]);
    assertHas((await box.error("list --config absent.yaml", 2)).message, "absent.yaml");
  });

  scenario("what is switched off is not started", async (box) => {
    const seen = new Recording(box);
    const m = seen.of(mock());
    await box.use({ m });
    const trusted = [await box.fingerprint("m")];
    assert.deepEqual((await box.json("tools --no-mcp")).tools, []);
    await box.run("call m:echo --no-mcp", { status: 2 });
    for (const config of [
      { servers: { m }, enabled: false },
      { servers: { m: { ...m, enabled: false } } },
      { servers: { m }, plugins: { stdio: false } },
    ]) {
      box.configure({ ...config, trusted });
      await box.run("call m:echo", { status: 2 });
    }
    assert.equal(seen.starts, 0);
  });
});
