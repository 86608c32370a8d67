// Servers behind the gateway: the cached catalog, idle stops, failures, and changes of config and trust.
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";

import { Agent, ERAS, statelessRequest, UNGUARDED } from "./support/agents.mjs";
import { startGateway } from "./support/gateway.mjs";
import { signedIn, signIn, useOAuth } from "./support/oauth.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { answering } from "./support/screens.mjs";
import { isRunning, mock, mockWithTools, Recording, sdkServer, STATELESS } from "./support/servers.mjs";
import { assertHas, assertLacks } from "./support/text.mjs";
import { until } from "./support/wait.mjs";

const PATIENT = { ...UNGUARDED, gateway: { list_wait: 60 } };
const small = (...args) => mockWithTools(["echo", "process"], ...args);
const has = (name) => (names) => names.includes(name);
const lacks = (name) => (names) => !names.includes(name);

/** The tools that a new gateway lists. */
async function listOnce(box, context, options) {
  const agent = await Agent.connect(box, context, options);
  const names = await agent.toolNames();
  await Promise.all([agent.client.listPrompts(), agent.client.listResources(), agent.client.listResourceTemplates()]);
  await agent.client.close();
  return names;
}

suite("the cached catalog", () => {
  scenario("is listed with no server started, and a call starts only its own", async (box, t) => {
    const [a, b] = [new Recording(box, "a"), new Recording(box, "b")];
    await box.use({ a: a.of(small()), b: b.of(small()) }, PATIENT);
    const names = await listOnce(box, t);
    assertHas(names, "a__echo", "b__echo");
    assert.deepEqual(await listOnce(box, t), names);
    assert.deepEqual(await listOnce(box, t, { era: "stateless" }), names);
    assert.deepEqual([a.starts, b.starts], [1, 1]);

    assert.equal(await (await Agent.connect(box, t)).text("a__echo", { text: "hi" }), "hi");
    assert.deepEqual([a.starts, b.starts], [2, 1]);
  });

  scenario("misses for other credentials and another profile, and holds no credential", async (box, t) => {
    const recording = new Recording(box);
    box.env.KEY = "first-credential";
    await box.use(
      { m: recording.of({ ...small(), env: { API_KEY: "${KEY}" } }) },
      { ...PATIENT, profiles: { work: {} } },
    );
    await listOnce(box, t);
    box.env.KEY = "second-credential";
    assertHas(await listOnce(box, t), "m__echo");
    assert.equal(recording.starts, 2);
    assertHas(await listOnce(box, t, { args: ["--profile", "work"] }), "m__echo");
    assert.equal(recording.starts, 3);
    for (const file of box.filesUnder(box.stateFolder)) assertLacks(box.read(file), "-credential");
  });

  scenario("misses after a sign-out", async (box, t) => {
    await signedIn(box, t);
    assertHas(await listOnce(box, t), "m__echo");
    await box.run("logout m");
    assertLacks(await listOnce(box, t), "m__echo");
  });

  scenario("lasts for the server's ttlMs", async (box, t) => {
    const lasting = (name, ttlMs) => {
      const result = { tools: [{ name: "echo", inputSchema: { type: "object" } }], ttlMs, cacheScope: "public" };
      return mock("--revision", STATELESS, "--script", box.write(`${name}.json`, { "tools/list": [{ result }] }));
    };
    const [brief, long] = [new Recording(box, "brief"), new Recording(box, "long")];
    await box.use({ brief: brief.of(lasting("brief", 1)), long: long.of(lasting("long", 3_600_000)) }, PATIENT);
    await listOnce(box, t);
    const { result } = await statelessRequest(await startGateway(box), "tools/list");
    assert.deepEqual([brief.starts, long.starts], [2, 1]);
    assert.equal(result.cacheScope, "private");
    assert.ok(result.ttlMs <= 1, `A merged list lasts ${result.ttlMs} ms, longer than one of its parts`);
  });

  scenario("is fetched again when its files are corrupt", async (box, t) => {
    await box.use({ m: small() }, PATIENT);
    const names = await listOnce(box, t);
    for (const file of box.filesUnder(`${box.stateFolder}/cache`)) box.write(file, '{"version": 1, "tools": [');
    assert.deepEqual(await listOnce(box, t), names);
  });
});

suite("an idle server", () => {
  scenario("stops, but not during a call, and starts again", async (box, t) => {
    await box.use({ m: { ...mock(), idle_timeout: 0.3 }, kept: mock() }, PATIENT);
    const agent = await Agent.connect(box, t);
    const kept = await agent.pidOf("kept");
    assert.equal(await agent.text("m__sleep", { ms: 1500 }), "slept");
    const first = await agent.pidOf("m");
    await until("the idle stop", () => !isRunning(first));
    assertHas(await agent.toolNames(), "m__echo");
    assert.notEqual(await agent.pidOf("m"), first);
    assert.equal(await agent.pidOf("kept"), kept);
  });

  scenario("still reports to a subscriber", async (box, t) => {
    await box.use({ s: sdkServer("handshake") }, { ...PATIENT, idle_timeout: 0.2 });
    const agent = await Agent.connect(box, t);
    await agent.subscribe("tenon://s/note://first");
    await delay(1500);
    await agent.text("s__write", { uri: "note://first", text: "new" });
    await agent.hears("resources/updated");
  });

  scenario("ends with a gateway whose client has left", async (box, t) => {
    await box.use({ m: mock("--stubborn") }, PATIENT);
    const agent = await Agent.connect(box, t);
    await agent.pidOf("m");
    await agent.client.close();
    await box.allProcessesEnd();
  });
});

suite("a failing server", () => {
  scenario("costs only its own tools, and the client learns why", async (box, t) => {
    const servers = {
      good: small(),
      dead: small("--exit-at-start", "no licence"),
      hung: small("--hang"),
      stranger: small("--noise"),
      missing: { command: box.path("no-such-program") },
    };
    box.configure({ ...UNGUARDED, gateway: { list_wait: 1 }, servers });
    await box.trust("good", "dead", "hung");
    const agent = await Agent.connect(box, t);
    assert.equal(await agent.text("good__echo", { text: "hi" }), "hi");
    const errors = async () => JSON.stringify((await agent.listing())._meta["dev.tenon/errors"]);
    await until("the dead server's last words", async () => (await errors()).includes("no licence"));

    assertHas(await errors(), "dead", "hung", "stranger", "missing");
    assert.deepEqual(
      (await agent.toolNames()).filter((name) => name.includes("__")),
      ["good__echo", "good__process"],
    );
    assertHas(await agent.toolNames(), "tenon_status");
    assertHas(await agent.text("tenon_status"), "no licence", "no-such-program", "hung", "tenon review");
    assertHas(await agent.failure("stranger__echo"), "tenon review");
    await assert.rejects(agent.call("good__nothing"), { code: -32602 });
  });

  for (const era of ERAS) {
    scenario(`that was only slow is announced to a ${era} client`, async (box, t) => {
      const slow = box.script("slow", `until [ -e '${box.path("go")}' ]; do sleep 0.1; done; exec '${mock().command}'`);
      await box.use({ slow: { command: slow } }, { ...UNGUARDED, gateway: { list_wait: 0.2 } });
      const agent = await Agent.connect(box, t, { era });
      await agent.watchLists();
      assertLacks(await agent.toolNames(), "slow__echo");
      await agent.seesToolsChange(() => box.write("go", ""), has("slow__echo"));
      assertLacks(await agent.toolNames(), "tenon_status");
    });
  }

  scenario("that recovers is announced without being asked for", async (box, t) => {
    const flaky = box.script("flaky", `[ -e '${box.path("go")}' ] && exec '${mock().command}'`);
    await box.use({ flaky: { command: flaky } }, PATIENT);
    const agent = await Agent.connect(box, t);
    assertLacks(await agent.toolNames(), "flaky__echo");
    await agent.seesToolsChange(() => box.write("go", ""), has("flaky__echo"));
  });

  scenario("that crashes fails that call once, and serves the next", async (box, t) => {
    const recording = new Recording(box);
    await box.use({ m: recording.of(mock()) }, PATIENT);
    const agent = await Agent.connect(box, t);
    assertHas(await agent.failure("m__crash", { text: "out of luck" }), "out of luck");
    assert.equal(await agent.text("m__echo", { text: "hi" }), "hi");
    assert.equal(recording.received("tools/call").length, 2);
  });

  scenario("that is signed out opens no browser, and appears after a sign-in elsewhere", async (box, t) => {
    const { opened } = await useOAuth(box, t);
    const agent = await Agent.connect(box, t);
    assertLacks(await agent.toolNames(), "m__echo");
    assertHas(await agent.text("tenon_status"), "tenon login m");
    assert.deepEqual(opened(), []);
    await agent.seesToolsChange(() => signIn(box), has("m__echo"));
  });

  scenario("is not one whose token has merely expired", async (box, t) => {
    const { server, opened } = await signedIn(box, t, { authority: { lifetime: 2 } });
    await box.use({ m: { url: server.url, auth: { scheme: "oauth" } } }, PATIENT);
    const agent = await Agent.connect(box, t);
    assert.equal(await agent.text("m__echo", { text: "before" }), "before");
    await delay(2100);
    assert.equal(await agent.text("m__echo", { text: "after" }), "after");
    assert.equal(
      new Set(
        server
          .seen("tools/call")
          .slice(-2)
          .map(({ headers }) => headers.authorization),
      ).size,
      2,
    );
    assert.equal(opened().length, 1);
  });
});

suite("with no restart", () => {
  /** Replaces the config in one step, with trust for all of these servers. */
  async function prepare(box, servers, settings) {
    const env = { TENON_CONFIG: box.write("../config/tenon/draft.yaml", { servers }) };
    const trusted = await Promise.all(Object.keys(servers).map((name) => box.fingerprint(name, { env })));
    return () => box.configure({ ...PATIENT, ...settings, servers, trusted });
  }

  for (const era of ERAS) {
    scenario(
      `a ${era} client sees servers come, change and go, and the rest keep names and processes`,
      async (box, t) => {
        await box.use({ kept: small() }, PATIENT);
        const agent = await Agent.connect(box, t, { era });
        await agent.watchLists();
        const [names, kept] = [await agent.toolNames(), await agent.pidOf("kept")];

        await agent.seesToolsChange(await prepare(box, { kept: small(), other: small() }), has("other__echo"));
        assertHas(await agent.toolNames(), ...names);
        const first = await agent.pidOf("other");

        await agent.seesToolsChange(await prepare(box, { kept: small(), other: mock() }), has("other__sleep"));
        const second = await agent.pidOf("other");
        await until("the end of the replaced process", () => !isRunning(first));

        await agent.seesToolsChange(await prepare(box, { kept: small() }), lacks("other__echo"));
        await until("the end of the removed server", () => !isRunning(second));
        assert.equal(await agent.pidOf("kept"), kept);
      },
    );
  }

  scenario("a call in flight and a subscription outlive a reload, and new guards apply", async (box, t) => {
    const servers = { s: sdkServer("handshake") };
    await box.use(servers, PATIENT);
    const { promise: answer, resolve } = Promise.withResolvers();
    const agent = await Agent.connect(box, t, { answers: { "elicitation/create": () => answer } });
    await agent.toolNames();
    await agent.subscribe("tenon://s/note://first");
    const call = agent.json("s__form");
    await until("the question", () => agent.questions.length);

    const filtered = { s: { ...servers.s, tools: { deny: ["echo"] } } };
    await agent.seesToolsChange(
      await prepare(box, filtered, { approvals: { actions: "allow", deny: ["s:image"] } }),
      lacks("s__echo"),
    );
    resolve({ action: "decline" });
    assert.deepEqual(await call, { action: "decline" });
    assertHas(await agent.failure("s__image"), "deny");
    await agent.text("s__write", { uri: "note://first", text: "new" });
    await agent.hears("resources/updated");
  });

  scenario("a broken edit keeps the last good config, and is reported until it is mended", async (box, t) => {
    await box.use({ m: small() }, PATIENT);
    const good = box.read(box.userFile);
    const agent = await Agent.connect(box, t);
    const pid = await agent.pidOf("m");
    await agent.seesToolsChange(() => box.write(box.userFile, "servers: {m: [unclosed\n"), has("tenon_status"));
    assertHas(await agent.text("tenon_status"), "config.yaml:");
    assert.equal(await agent.pidOf("m"), pid);
    await agent.seesToolsChange(() => box.write(box.userFile, good), lacks("tenon_status"));
    assert.equal(await agent.pidOf("m"), pid);
  });

  scenario("a grant starts a server, and untrust stops it", async (box, t) => {
    const recording = new Recording(box);
    box.configure({ ...PATIENT, servers: { m: recording.of(small()) } });
    const agent = await Agent.connect(box, t);
    assertLacks(await agent.toolNames(), "m__echo");
    assert.equal(recording.starts, 0);

    await agent.seesToolsChange(() => answering(box, "review", ["y"]), has("m__echo"));
    const pid = await agent.pidOf("m");
    await agent.seesToolsChange(() => box.run("untrust m"), lacks("m__echo"));
    assertHas(await agent.failure("m__echo"), "tenon review");
    await until("the end of its process", () => !isRunning(pid));
  });
});
