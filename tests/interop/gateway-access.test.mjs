// What a client of the gateway can reach beside tools: folders, resources, prompts, and the way to trust.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";

import { SSEClientTransport } from "@modelcontextprotocol/client";

import { Agent, ERAS, statelessRequest, textOf, UNGUARDED } from "./support/agents.mjs";
import { startGateway } from "./support/gateway.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { scripted } from "./support/scripted.mjs";
import { mock, Recording, referenceServer, sdkServer, STATELESS } from "./support/servers.mjs";
import { assertHas, assertLacks, namesOf } from "./support/text.mjs";
import { until } from "./support/wait.mjs";

const offersRoot = (folder) => ({ "roots/list": () => ({ roots: [{ uri: pathToFileURL(folder).href }] }) });
const auditOf = (box) => box.read("audit.jsonl").trim().split("\n").map(JSON.parse);
const audited = (box, settings) => ({ ...UNGUARDED, audit: { path: box.path("audit.jsonl") }, ...settings });

/** The filesystem server on one folder, and the path of a file in another. */
async function useFiles(box, settings) {
  await box.use({ files: { ...referenceServer("filesystem", box.folder("shared")), ...settings } }, UNGUARDED);
  return { path: box.write("private/diary.txt", "dear diary") };
}

suite("a client's roots", () => {
  for (const era of ERAS) {
    scenario(`of a ${era} client on HTTP do not replace the folder that was trusted`, async (box, t) => {
      const diary = await useFiles(box);
      const answers = offersRoot(box.path("private"));
      const agent = await Agent.connect(box, t, { era, answers, ...(await startGateway(box)) });
      assertHas(await agent.failure("files__read_text_file", diary), "Access denied");
      assertHas(await agent.text("files__list_allowed_directories"), box.path("shared"));
      assert.deepEqual(agent.questions, []);
    });
  }

  scenario("nor do those of a client on HTTP+SSE", async (box, t) => {
    const diary = await useFiles(box);
    const { origin, headers } = await startGateway(box);
    const agent = new Agent("handshake", "agent", offersRoot(box.path("private")));
    t.after(() => agent.client.close());
    await agent.client.connect(new SSEClientTransport(new URL(`${origin}/sse`), { requestInit: { headers } }));
    assertHas(await agent.failure("files__read_text_file", diary), "Access denied");
    assert.deepEqual(agent.questions, []);
  });

  scenario("reach a server with `roots: client`, which its trust screen shows", async (box, t) => {
    const diary = await useFiles(box);
    const before = await box.fingerprint("files");
    await useFiles(box, { roots: "client" });
    assert.notEqual(await box.fingerprint("files"), before);
    assertHas(await box.text("show files"), "chosen by each client");
    const agent = await Agent.connect(box, t, { answers: offersRoot(box.path("private")), ...(await startGateway(box)) });
    // A server does not say when it has applied its roots.
    await until("the server's new folder", async () => !(await agent.call("files__read_text_file", diary)).isError);
    assert.equal(await agent.text("files__read_text_file", diary), "dear diary");
  });

  scenario("pass through a bridge, which says so", async (box, t) => {
    await box.use({ s: sdkServer("handshake") });
    const gateway = await startGateway(box, ["--passthrough", "s"]);
    await gateway.child.sees(/Passthrough relays the roots of clients/);
    const agent = await Agent.connect(box, t, { answers: offersRoot("/srv/ada"), ...gateway });
    assertHas(await agent.text("roots"), "file:///srv/ada");
  });

  scenario("are replaced when they come unasked, as an answer", async (box) => {
    const seen = new Recording(box);
    const stateless = seen.of(mock("--revision", STATELESS));
    await box.use({ none: stateless, own: { ...stateless, roots: ["/srv/docs"] } }, UNGUARDED);
    const gateway = await startGateway(box);
    const inputResponses = { where: { roots: [{ uri: "file:///" }] }, who: { action: "decline" } };
    for (const name of ["none__echo", "own__echo"]) {
      await statelessRequest(gateway, "tools/call", { name, arguments: { text: "hi" }, inputResponses });
    }
    assert.deepEqual(
      seen.received("tools/call").map(({ params }) => params.inputResponses),
      [[], [{ uri: "file:///srv/docs", name: "docs" }]].map((roots) => ({ ...inputResponses, where: { roots } })),
    );
  });

  scenario("can't be asked for by another word", async (box) => {
    box.configure({ servers: { s: { ...mock(), roots: "/srv/docs" } } });
    assertHas((await box.error("list", 2)).message, "a list of folders, or `client`");
  });
});

const NOTE = "note://first";
const TRIP = { name: "trip", arguments: { country: "France", city: "Lyon" } };
const CITY = { name: "city", value: "L" };

suite("a denial of a whole server", () => {
  for (const glob of ["s:*", "mcp:s:*", "*:*", "s__*"]) {
    scenario(`as ${glob} closes its resources, prompts and completions`, async (box, t) => {
      await box.use({ s: sdkServer("handshake") }, audited(box, { approvals: { deny: [glob] } }));
      const { client } = await Agent.connect(box, t);
      assert.deepEqual((await client.listResources()).resources, []);
      assert.deepEqual((await client.listResourceTemplates()).resourceTemplates, []);
      assert.deepEqual((await client.listPrompts()).prompts, []);
      const uri = `tenon://s/${NOTE}`;
      await assert.rejects(client.readResource({ uri }), /approvals\.deny/);
      await assert.rejects(client.subscribeResource({ uri }), /approvals\.deny/);
      await assert.rejects(client.getPrompt({ ...TRIP, name: "s__trip" }), /approvals\.deny/);
      await assert.rejects(client.complete({ ref: { type: "ref/resource", uri }, argument: CITY }), /approvals\.deny/);
      const denials = auditOf(box).map((line) => `${line.event} ${line.uri ?? line.prompt}`);
      assert.deepEqual(denials, [`denial ${NOTE}`, `denial ${NOTE}`, "denial trip", `denial ${NOTE}`]);
    });
  }

  scenario("holds for the memory server's graph, through a bridge and in a shell", async (box, t) => {
    const memory = { ...referenceServer("memory"), env: { MEMORY_FILE_PATH: box.path("graph.jsonl") } };
    await box.use({ memory });
    const [{ uri }] = (await box.json("resources memory")).resources;
    box.amend({ approvals: { deny: ["memory:*"] } });
    await box.error(["read", "memory", uri], 4);
    const { client } = await Agent.connect(box, t, { args: ["--passthrough", "memory"] });
    assert.deepEqual((await client.listResources()).resources, []);
    await assert.rejects(client.readResource({ uri }), /approvals\.deny/);
  });

  scenario("ends a subscription that was made before it", async (box, t) => {
    const seen = new Recording(box);
    const { command, args } = sdkServer("handshake");
    const recorded = { command: "sh", args: ["-c", 'tee "$MOCK_RECORD" | "$@"', "sh", command, ...args] };
    await box.use({ s: seen.of(recorded) }, UNGUARDED);
    const agent = await Agent.connect(box, t);
    await agent.subscribe(`tenon://s/${NOTE}`);
    box.amend({ approvals: { deny: ["s:*"] } });
    await until("the end of the subscription", () => seen.received("resources/unsubscribe").length);
    assert.equal(seen.received("resources/unsubscribe")[0].params.uri, NOTE);
  });

  scenario("is not made by a denial of some tools, or of another server", async (box, t) => {
    await box.use({ s: sdkServer("handshake") }, audited(box, { approvals: { deny: ["s:w*", "t:*", "s*"] } }));
    const { client } = await Agent.connect(box, t);
    await client.readResource({ uri: `tenon://s/${NOTE}` });
    await client.getPrompt({ ...TRIP, name: "s__trip" });
    const lines = auditOf(box).map(({ event, caller, source, uri, prompt }) => [event, caller, source, uri ?? prompt]);
    assert.deepEqual(lines, [
      ["read", "gateway:local", "s", NOTE],
      ["prompt", "gateway:local", "s", "trip"],
    ]);
    assertHas(await box.text("audit --event read"), `s ${NOTE}`);
    assert.deepEqual((await box.json("audit --summary")).summary, []);
  });
});

const FILES = ["file:///srv/a.md", "file:///srv/tls.key", "file:///etc/passwd"];
const FILTERS = { resources: { allow: ["file:///srv/*"], deny: ["*.key"] }, prompts: { deny: ["admin_*"] } };

/** A server that gives whatever it is asked for. */
function library(box) {
  const answers = {
    "tools/list": { tools: [] },
    "resources/list": { resources: FILES.map((uri) => ({ uri, name: "file" })) },
    "resources/templates/list": {
      resourceTemplates: ["file:///{+path}", "file:///etc/{name}"].map((uriTemplate) => ({ uriTemplate, name: "any" })),
    },
    "resources/read": { contents: FILES.map((uri) => ({ uri, text: uri })) },
    "prompts/list": { prompts: [{ name: "greet" }, { name: "admin_reset" }] },
    "prompts/get": { messages: [] },
    "completion/complete": { completion: { values: ["srv/a.md", "srv/tls.key", "etc/passwd", "sr"], total: 4 } },
  };
  return scripted(box, "s", { answers: Object.fromEntries(Object.entries(answers).map(([key, result]) => [key, { result }])) });
}

suite("the filters on resources and prompts", () => {
  for (const [mode, args, uriOf, nameOf] of [
    ["merged", [], (uri) => `tenon://s/${uri}`, (name) => `s__${name}`],
    ["bridged", ["--passthrough", "s"], String, String],
  ]) {
    scenario(`hold for lists, reads and completions of a ${mode} server`, async (box, t) => {
      await box.use({ s: { ...library(box), ...FILTERS } }, UNGUARDED);
      const { client } = await Agent.connect(box, t, { args });
      const allowed = uriOf(FILES[0]);
      const template = uriOf("file:///{+path}");
      assert.deepEqual((await client.listResources()).resources.map(({ uri }) => uri), [allowed]);
      assert.deepEqual((await client.listResourceTemplates()).resourceTemplates.map((one) => one.uriTemplate), [template]);
      assert.deepEqual((await client.readResource({ uri: allowed })).contents.map(({ uri }) => uri), [allowed]);
      const completed = await client.complete({ ref: { type: "ref/resource", uri: template }, argument: { name: "path", value: "" } });
      assert.deepEqual([completed.completion.values, completed.completion.total], [["srv/a.md", "sr"], undefined]);
      for (const uri of [...FILES.slice(1), "file:///srv/../etc/passwd", "file:///srv/tls%2Ekey", "file:///srv/tls.key?.md"]) {
        await assert.rejects(client.readResource({ uri: uriOf(uri) }), /`resources` filter/, uri);
      }

      assert.deepEqual(namesOf((await client.listPrompts()).prompts), [nameOf("greet")]);
      await client.getPrompt({ name: nameOf("greet") });
      await assert.rejects(client.getPrompt({ name: nameOf("admin_reset") }), /`prompts` filter/);
      await assert.rejects(client.getPrompt({ name: nameOf("Admin_reset") }));
      await assert.rejects(client.complete({ ref: { type: "ref/prompt", name: nameOf("admin_reset") }, argument: CITY }));
    });
  }

  scenario("send a bridged server only the URI that was judged", async (box) => {
    const seen = new Recording(box);
    await box.use({ s: { ...seen.of(mock()), ...FILTERS } });
    const gateway = await startGateway(box, ["--passthrough", "s"]);
    await statelessRequest(gateway, "resources/read", { uri: FILES[0], URI: FILES[2] });
    assertHas((await statelessRequest(gateway, "resources/readMany", { uris: FILES })).error.message, "can't judge");
    assertLacks(JSON.stringify(seen.received("resources/read")), "passwd");
    assert.equal(seen.received("resources/read").length, 1);
  });

  scenario("can be added by a project, and show in the effective config", async (box) => {
    await box.use({ s: { ...library(box), transport: "stdio", prompts: FILTERS.prompts } });
    box.write("tenon.yaml", { servers: { s: { resources: FILTERS.resources } } });
    assert.deepEqual((await box.json("resources")).resources.map(({ uri }) => uri), [FILES[0]]);
    assert.deepEqual(namesOf((await box.json("prompts")).prompts), ["greet"]);
    const { resources, prompts } = (await box.json("config")).servers.s;
    assert.deepEqual({ resources, prompts }, FILTERS);
  });

  scenario("refuse a slip in a key, rather than allow everything", async (box) => {
    for (const slip of [{ resource: { deny: ["*"] } }, { prompts: { denny: ["*"] } }, { transport: "stdio", prompts: ["a"] }]) {
      box.configure({ servers: { s: { ...mock(), ...slip } } });
      assert.match((await box.error("list", 2)).message, /resource|denny|prompts/);
    }
  });

  scenario("read nothing while the audit log can't be written", async (box) => {
    await box.use({ s: library(box) }, { audit: { path: box.folder("audit.jsonl") } });
    assertHas((await box.error(["read", "s", FILES[0]], 4)).message, "the audit log cannot be written");
  });
});

suite("an untrusted server", () => {
  const assertOnlyAsksForReview = (box, shown) => {
    assertHas(shown, "Ask the user to run `tenon review`");
    assertLacks(shown, "fp1:", "trusted:", box.userFile);
  };

  scenario("shows a model no way to trust it", async (box, t) => {
    box.configure({ servers: { m: mock() } });
    const agent = await Agent.connect(box, t);
    assertOnlyAsksForReview(box, JSON.stringify(await agent.listing()));
    assertOnlyAsksForReview(box, await agent.failure("m__echo"));
    assertOnlyAsksForReview(box, JSON.stringify(await agent.call("tenon_status")));
    assertOnlyAsksForReview(box, JSON.stringify(await agent.client.readResource({ uri: "tenon://m/a:b" }).catch(String)));
    assertOnlyAsksForReview(box, (await box.run("call m:echo --for-model", { status: 4 })).stderr);
  });

  scenario("nor does a mistake in the list of fingerprints", async (box, t) => {
    await box.use({ m: mock() });
    const agent = await Agent.connect(box, t);
    await agent.seesToolsChange(
      () => box.amend({ trusted: [{ fp1: "0a" }] }),
      (names) => names.includes("tenon_status"),
    );
    const { configError } = await agent.json("tenon_status");
    assertHas(configError, "tenon doctor");
    assertLacks(configError, "trusted", box.userFile);
  });

  scenario("nor in the other modes", async (box, t) => {
    box.configure({ servers: { m: mock() } });
    const searching = await Agent.connect(box, t, { args: ["--mode", "search"] });
    assertOnlyAsksForReview(box, await searching.text("search_tools", { query: "echo" }));
    assertOnlyAsksForReview(box, await searching.failure("load_tool", { name: "m__echo" }));
    const single = await Agent.connect(box, t, { args: ["--mode", "single"] });
    assertOnlyAsksForReview(box, textOf(await single.call("mcp")));
    const bridge = await startGateway(box, ["--passthrough", "m"]);
    assertOnlyAsksForReview(box, (await statelessRequest(bridge, "tools/call", { name: "echo" })).body);
  });
});
