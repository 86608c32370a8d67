// Several clients of one gateway: who shares a process, and who gets which message.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";

import { Agent, ERAS, openSession, statelessRequest, textOf, UNGUARDED } from "./support/agents.mjs";
import { startGateway } from "./support/gateway.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { isRunning, mock, Recording, sdkServer } from "./support/servers.mjs";
import { assertHas } from "./support/text.mjs";
import { until } from "./support/wait.mjs";

const times = (count, work) => Promise.all(Array.from({ length: count }, (_, index) => work(index)));
const toolCall = (id, name, args, _meta) => ({ id, method: "tools/call", params: { name, arguments: args, _meta } });
const signsAs = (name) => ({ "elicitation/create": () => ({ action: "accept", content: { name } }) });
const hasRoot = (name) => ({ "roots/list": () => ({ roots: [{ uri: `file:///srv/${name}` }] }) });

/** Starts a gateway with two agents, each of which answers with `answersOf(its name)`. */
async function adaAndBob(box, context, era, answersOf = () => ({})) {
  const gateway = await startGateway(box);
  const connect = (name) => Agent.connect(box, context, { ...gateway, era, name, answers: answersOf(name) });
  return [await connect("ada"), await connect("bob")];
}

/** Starts a call of the SDK's server that never ends by itself. Gives a function that cancels it. */
async function occupy(box, agent) {
  const stop = new AbortController();
  const call = agent.call("s__wait", { file: box.path("wait") }, { signal: stop.signal });
  await until("the call to start", () => box.read("wait") === "waiting");
  return async () => {
    stop.abort();
    await assert.rejects(call);
    await until("the call to end", () => box.read("wait") === "cancelled");
  };
}

suite("equal ids", () => {
  scenario("never cross replies or progress, and twenty first calls start one process", async (box) => {
    const recording = new Recording(box);
    await box.use({ m: recording.of(mock()) }, UNGUARDED);
    const gateway = await startGateway(box);
    await times(20, async (index) => {
      const steps = index + 1;
      const call = toolCall(1, "m__progress", { steps, ms: 5 }, { progressToken: "same" });
      const send =
        index % 2
          ? (await openSession(gateway)).send
          : ({ method, params }) => statelessRequest(gateway, method, params);
      const { id, messages } = await send(call);
      assert.equal(id, 1);
      const reports = messages.slice(0, -1).map(({ params }) => [params.progressToken, params.total]);
      assert.deepEqual(reports, Array(steps).fill(["same", steps]));
      assert.equal(textOf((await send(toolCall(1, "m__echo", { text: `for ${index}` }))).result), `for ${index}`);
    });
    assert.equal(recording.starts, 1);
  });

  scenario("never cross a cancellation", async (box) => {
    await box.use({ s: sdkServer("handshake") }, UNGUARDED);
    const gateway = await startGateway(box);
    const sessions = await times(3, () => openSession(gateway));
    const wait = async (session, id, file) => {
      session.send(toolCall(id, "s__wait", { file: box.path(file) })).catch(() => {});
      await until("the call to start", () => box.read(file) === "waiting");
    };
    await wait(sessions[0], 1, "other");
    await wait(sessions[1], "1", "text");
    await wait(sessions[1], 1, "number");
    for (const session of [sessions[2], sessions[1]])
      await session.send({ method: "notifications/cancelled", params: { requestId: 1 } });
    await until("the cancellation", () => box.read("number") === "cancelled");
    await sessions[0].send(toolCall(2, "s__echo", { text: "after" }));
    assert.deepEqual([box.read("other"), box.read("text")], ["waiting", "waiting"]);
  });
});

for (const era of ERAS) {
  suite(`${era} clients`, () => {
    scenario("share a process, unless the server is per_client or their capabilities differ", async (box, t) => {
      await box.use({ shared: mock(), own: { ...mock(), per_client: true } }, UNGUARDED);
      const gateway = await startGateway(box);
      const connect = (name, answers) => Agent.connect(box, t, { ...gateway, era, name, answers });
      const [ada, bob, cy] = [await connect("ada"), await connect("bob"), await connect("cy", signsAs("cy"))];
      assert.equal(await ada.pidOf("shared"), await bob.pidOf("shared"));
      assert.notEqual(await ada.pidOf("shared"), await cy.pidOf("shared"));
      assert.notEqual(await ada.pidOf("own"), await bob.pidOf("own"));
      assert.equal(await ada.pidOf("own"), await ada.pidOf("own"));
    });

    scenario("with roots each have a process, which learns only theirs", async (box, t) => {
      await box.use({ s: { ...sdkServer("handshake"), roots: "client" }, m: { ...mock(), roots: "client" } }, UNGUARDED);
      const [ada, bob] = await adaAndBob(box, t, era, hasRoot);
      const seen = await Promise.all([ada, bob].map(async (agent) => (await agent.json("s__roots")).roots));
      assert.deepEqual(seen, [[{ uri: "file:///srv/ada" }], [{ uri: "file:///srv/bob" }]]);
      assert.notEqual(await ada.pidOf("m"), await bob.pidOf("m"));
    });

    scenario("get only their own questions from a shared 2026-07-28 server", async (box, t) => {
      await box.use({ s: sdkServer("stateless") }, UNGUARDED);
      const agents = await adaAndBob(box, t, era, signsAs);
      const names = await times(10, async (index) => (await agents[index % 2].json("s__form")).content.name);
      assert.deepEqual(names, Array(5).fill(["ada", "bob"]).flat());
      assert.deepEqual(
        agents.map(({ questions }) => questions.length),
        [5, 5],
      );
    });

    scenario("get a shared handshake-era server's questions and logs only while one has calls", async (box, t) => {
      await box.use({ s: sdkServer("handshake") }, UNGUARDED);
      const [ada, bob] = await adaAndBob(box, t, era, signsAs);
      const [options] = [await ada.wantLogs(), await bob.wantLogs()];

      const release = await occupy(box, bob);
      assertHas(await ada.failure("s__form"), "per_client");
      await ada.text("s__log", { text: "whose is this" }, options);
      await release();

      assert.equal((await ada.json("s__form")).content.name, "ada");
      await ada.text("s__log", { text: "for ada" }, options);
      assert.equal((await ada.hears("message")).data, "for ada");
      assert.deepEqual([ada.questions.length, bob.questions.length, bob.heard("message")], [1, 0, []]);
      assertHas(await box.text("logs s"), "whose is this");
    });

    scenario("are asked by a per_client server while another has calls", async (box, t) => {
      await box.use({ s: { ...sdkServer("handshake"), per_client: true } }, UNGUARDED);
      const [ada, bob] = await adaAndBob(box, t, era, signsAs);
      const release = await occupy(box, bob);
      assert.equal((await ada.json("s__form")).content.name, "ada");
      await release();
    });

    for (const serverEra of ERAS) {
      scenario(`get updates from a ${serverEra} server only for their own subscriptions`, async (box, t) => {
        await box.use({ s: sdkServer(serverEra) }, UNGUARDED);
        const [ada, bob] = await adaAndBob(box, t, era);
        const [first, second] = ["tenon://s/note://first", "tenon://s/note://second"];
        const updates = (agent) => agent.heard("resources/updated").map(({ uri }) => uri);
        await ada.subscribe(first);
        await bob.subscribe(second);
        const unsubscribe = await bob.subscribe(first);
        await unsubscribe();
        // The end of a stream is not acknowledged, so a call gives it time to arrive.
        await bob.text("s__progress", { steps: 1, ms: 500 });

        for (const uri of ["note://first", "note://second", "note://first"])
          await bob.text("s__write", { uri, text: "new" });
        await Promise.all([ada.hears("resources/updated", 2), bob.hears("resources/updated")]);
        assert.deepEqual([updates(ada), updates(bob)], [[first, first], [second]]);
      });
    }
  });
}

suite("profiles", () => {
  scenario("share no process, even of a server that they leave alone", async (box, t) => {
    await box.use({ m: mock(), shell: mock() }, { ...UNGUARDED, profiles: { limited: { servers: { shell: null } } } });
    const gateway = await startGateway(box);
    const token = await box.text("token add guest --profile limited");
    const [owner, guest] = [await Agent.connect(box, t, gateway), await Agent.connect(box, t, { ...gateway, token })];
    assert.notEqual(await owner.pidOf("m"), await guest.pidOf("m"));
    assert.equal(await owner.text("shell__echo", { text: "hi" }), "hi");
    await assert.rejects(guest.call("shell__echo"), { code: -32602 });
  });
});

suite("sessions", () => {
  scenario("a change of roots reaches the client's own server", async (box, t) => {
    await box.use({ s: sdkServer("handshake") }, UNGUARDED);
    let uri = "file:///srv/old";
    const agent = await Agent.connect(box, t, { answers: { "roots/list": () => ({ roots: [{ uri }] }) } });
    await agent.wantLogs();
    await agent.text("s__roots");
    uri = "file:///srv/new";
    await agent.client.sendRootsListChanged();
    assert.equal((await agent.hears("message")).data, "roots are now file:///srv/new");
  });

  scenario("the end of one stops its own process, and no other", async (box, t) => {
    await box.use({ own: { ...mock(), per_client: true } }, UNGUARDED);
    const [ada, bob] = await adaAndBob(box, t, "handshake");
    const [adas, bobs] = [await ada.pidOf("own"), await bob.pidOf("own")];
    await ada.transport.terminateSession();
    await until("the end of its process", () => !isRunning(adas));
    assert.equal(await bob.pidOf("own"), bobs);
  });

  scenario("limits.max_instances bounds the processes of one server", async (box, t) => {
    await box.use(
      { s: { ...sdkServer("handshake"), per_client: true } },
      { ...UNGUARDED, limits: { max_instances: 1 } },
    );
    const [ada, bob] = await adaAndBob(box, t, "handshake");
    const release = await occupy(box, ada);
    assertHas(await bob.failure("s__echo", { text: "hi" }), "max_instances");
    await release();
  });

  scenario("five hundred that are abandoned leave no process or descriptor behind", async (box) => {
    await box.use({ own: { ...mock(), per_client: true } }, { ...UNGUARDED, gateway: { session_timeout: 2 } });
    const gateway = await startGateway(box);
    const [pid] = box.processes();
    const descriptors = () => readdirSync(`/proc/${pid}/fd`).length;
    const before = descriptors();
    for (let count = 0; count < 500; count++) {
      const { send } = await openSession(gateway);
      if (count % 200 === 0) assert.equal(textOf((await send(toolCall(1, "own__echo", { text: "hi" }))).result), "hi");
    }
    await until("the servers to end", () => box.processes().length === 1);
    // The server's log stays open, and so may a connection or two of this test.
    await until(
      () => `${descriptors()} descriptors to become ${before}`,
      () => descriptors() <= before + 4,
    );
  });

  scenario("a second GET stream costs neither the session nor its process", async (box, t) => {
    await box.use({ m: { ...mock(), per_client: true } }, UNGUARDED);
    const { send, openStream } = await openSession(await startGateway(box));
    const pid = async () => JSON.parse(textOf((await send(toolCall(1, "m__process"))).result)).pid;
    const before = await pid();
    const [first, second] = [await openStream(t.signal), await openStream(t.signal)];
    assert.equal(first.status, 200);
    assert.ok([200, 409].includes(second.status), `status ${second.status}`);
    assert.equal(await pid(), before);

    await send(toolCall(2, "m__add_tool", { name: "late" }));
    let received = "";
    for await (const text of (second.ok ? second : first).body.pipeThrough(new TextDecoderStream())) {
      if ((received += text).includes("tools/list_changed")) break;
    }
    assertHas(received, "tools/list_changed");
  });
});
