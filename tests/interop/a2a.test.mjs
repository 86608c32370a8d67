// A2A agents on both versions of the JavaScript SDK, and mocks for those that bend the specification.
import assert from "node:assert/strict";
import { json } from "node:stream/consumers";

import { startAgent } from "../fixtures/a2a-agent.mjs";
import { AuthorizationServer, SCOPE } from "../fixtures/authorization-server.mjs";
import { listenDuring } from "../fixtures/listen.mjs";
import { privateCa } from "./support/certificates.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { mock, Recording } from "./support/servers.mjs";
import { assertHas, CTRL_C } from "./support/text.mjs";

const DIALECTS = ["1.0", "0.3"].flatMap((version) => ["JSONRPC", "HTTP+JSON"].map((binding) => ({ version, binding })));

async function use(box, url, entry = {}, others = {}) {
  box.configure({ servers: { planner: { source: "a2a", url, ...entry }, ...others } });
  await box.trust("a2a:planner", ...Object.keys(others));
}

const call = (message, more = {}) => [
  "call",
  "a2a_agent_planner",
  ...Object.entries({ message, ...more }).map(([key, value]) => `${key}=${value}`),
];

async function assertRunsOnce(box, agent) {
  assert.equal(await box.text(call("echo")), "echo");
  assert.deepEqual(agent.received.splice(0), ["echo"]);
}

for (const dialect of DIALECTS) {
  for (const streaming of [true, false]) {
    const agentScenario = (name, body) =>
      scenario(name, async (box, context) => {
        const agent = await startAgent(context, { ...dialect, streaming });
        await use(box, agent.url);
        await body(box, agent);
      });

    suite(`A2A ${dialect.version} over ${dialect.binding}, ${streaming ? "streamed" : "polled"}`, () => {
      agentScenario("a message is answered, and its context can be continued", async (box) => {
        const { context_id, state } = (await box.json(call("hello"))).structuredContent;
        assert.equal(state, "completed");
        assert.equal(await box.text(call("hello", { context_id })), `hello in ${context_id}`);
        assert.match(await box.text(call("chunks")), streaming ? /^chunks joined$/ : /^chunks\n joined$/);
      });

      agentScenario("text, data and files go there and back", async (box) => {
        const files = [
          { base64: "AAEC", mime_type: "image/png" },
          { base64: "AwQF", mime_type: "application/pdf" },
          { url: "https://files.test/a.csv", mime_type: "text/csv" },
        ];
        const result = await box.json(call("echo", { data: '{"seats":2}', files: JSON.stringify(files) }));
        assert.deepEqual(result.structuredContent.data, [{ seats: 2 }]);
        assert.deepEqual(result.content, [
          { type: "text", text: "echo" },
          { type: "text", text: '{"seats":2}' },
          { type: "image", data: "AAEC", mimeType: "image/png" },
          { type: "resource", resource: { uri: "a2a:///file", mimeType: "application/pdf", blob: "AwQF" } },
          { type: "resource_link", uri: files[2].url, name: files[2].url, mimeType: "text/csv" },
        ]);
      });

      agentScenario("a task that asks is answered, once", async (box, agent) => {
        const { content, structuredContent } = await box.json(call("book"));
        const { state, task_id, context_id } = structuredContent;
        assert.deepEqual([state, content[0].text], ["input-required", "Where to?"]);
        assertHas(content[1].text, task_id, context_id);
        assert.equal(await box.text(call("Oslo", { task_id, context_id })), "booked for Oslo");
        assertHas((await box.error(call("Rome", { task_id, context_id }), 1)).message, "the agent answered");
        assert.deepEqual(agent.received, ["book", "Oslo"]);
      });

      agentScenario("failed and rejected tasks are tool errors", async (box) => {
        for (const state of ["failed", "rejected"]) {
          const { isError, content, structuredContent } = await box.json(call(state), { status: 1 });
          assert.deepEqual([isError, structuredContent.state, content[1].text], [true, state, "no seats"]);
        }
      });

      agentScenario("a terminal shows progress, and Ctrl-C cancels the task", async (box, agent) => {
        const terminal = box.terminal(call("hang"));
        await terminal.sees(/thinking it over/);
        terminal.type(CTRL_C);
        await terminal.ends(130);
        assert.equal(agent.cancelled.length, 1);
      });
    });
  }
}

suite("an agent's tool", () => {
  scenario("is named by agent_id, for a model too, and described from the card", async (box, context) => {
    await use(box, (await startAgent(context)).url, { agent_id: "trips. eu" });
    const listing = await box.text("--json tools");
    assertHas(listing, "Plans trips.", "Booking: Books a seat.");
    assert.match(listing, /"wire_name": ?"a2a_agent_trips_eu"/);
  });

  scenario("is called without starting an MCP server", async (box, context) => {
    const [agent, seen] = [await startAgent(context), new Recording(box)];
    await use(box, agent.url, {}, { m: seen.of(mock()) });
    await assertRunsOnce(box, agent);
    assert.deepEqual(seen.methods, []);
  });

  scenario("is found from the origin or the card", async (box, context) => {
    const agent = await startAgent(context, { version: "0.3", cardPath: "/.well-known/agent.json" });
    for (const path of ["", "/.well-known/agent.json", "/a2a/"]) {
      await use(box, agent.origin + path);
      await assertRunsOnce(box, agent);
    }
  });

  scenario("cancels its task at a time-out", async (box, context) => {
    const agent = await startAgent(context);
    await use(box, agent.url, { call_timeout: 2 });
    assertHas((await box.error(call("hang"), 3)).message, "call_timeout");
    assert.equal(agent.cancelled.length, 1);
  });

  scenario("uses the entry's headers and TLS settings", async (box, context) => {
    const ca = await privateCa(box);
    const { cert, key } = await ca.issue("agent", "IP:127.0.0.1");
    const guard = (request, response, next) => (request.get("x-key") === "k1" ? next() : response.sendStatus(403));
    const agent = await startAgent(context, { guard, tls: { cert: box.read(cert), key: box.read(key) } });
    const [headers, tls] = [{ "X-Key": "k1" }, { extra_ca_certs: [ca.cert] }];
    await use(box, agent.url, { headers });
    assertHas((await box.error(call("echo"), 3)).message, "certificate");
    await use(box, agent.url, { tls });
    assertHas((await box.error(call("echo"), 3)).message, "403");
    await use(box, agent.url, { headers, tls });
    await assertRunsOnce(box, agent);
  });

  scenario("signs in with OAuth", async (box, context) => {
    const client = { client_id: "robot", client_secret: "a-robots-secret" };
    const grants = { grant_types: ["client_credentials"], response_types: [], redirect_uris: [] };
    const authority = await AuthorizationServer.start(context, [{ ...client, ...grants }]);
    const guard = async (request, response, next) => {
      const metadata = { resource: authority.resource, authorization_servers: [authority.issuer] };
      if (request.path.includes("oauth-protected")) return response.json({ ...metadata, scopes_supported: [SCOPE] });
      const token = request.get("authorization")?.split(" ")[1];
      if (request.method === "GET" || (token && (await authority.introspect(token)).active)) return next();
      return response.set("www-authenticate", "Bearer").sendStatus(401);
    };
    const agent = await startAgent(context, { guard });
    authority.resource = agent.url;
    const auth = { scheme: "oauth", grant: "client_credentials", issuer: authority.issuer, ...client };
    await use(box, agent.url, { auth });
    await assertRunsOnce(box, agent);
  });
});

suite("the media type of a message", () => {
  async function typesSent(box, context, dialect, { refused, entry } = {}) {
    const types = [];
    const guard = (request, response, next) => {
      if (request.method === "POST") types.push(request.get("content-type"));
      return refused && request.get("content-type") === refused ? response.sendStatus(415) : next();
    };
    const agent = await startAgent(context, { ...dialect, guard });
    await use(box, agent.url, entry);
    await assertRunsOnce(box, agent);
    return types;
  }
  const [PLAIN, OWN] = ["application/json", "application/a2a+json"];

  for (const dialect of DIALECTS) {
    const type = dialect.version === "1.0" && dialect.binding === "HTTP+JSON" ? OWN : PLAIN;
    scenario(`is ${type} for ${dialect.version} over ${dialect.binding}`, async (box, context) => {
      assert.deepEqual(await typesSent(box, context, dialect), [type]);
    });
  }

  scenario("falls back to plain JSON after a 415", async (box, context) => {
    assert.deepEqual(await typesSent(box, context, { binding: "HTTP+JSON" }, { refused: OWN }), [OWN, PLAIN]);
  });

  scenario("is plain JSON if the entry's headers say so", async (box, context) => {
    const entry = { headers: { "content-type": PLAIN } };
    assert.deepEqual(await typesSent(box, context, { binding: "HTTP+JSON" }, { entry }), [PLAIN]);
  });
});

suite("a card that is wrong", () => {
  const claim = (url, protocolBinding, protocolVersion) => ({
    url: undefined,
    supportedInterfaces: [{ url, protocolBinding, protocolVersion }],
  });
  const other = { "1.0": "0.3", 0.3: "1.0", JSONRPC: "HTTP+JSON", "HTTP+JSON": "JSONRPC" };

  for (const { version, binding } of DIALECTS) {
    const faults = {
      "the version": { bend: (_card, origin) => claim(`${origin}/a2a`, binding, other[version]) },
      "the binding": { bend: (_card, origin) => claim(`${origin}/a2a`, other[binding], version) },
      streaming: { streaming: false, bend: () => ({ capabilities: { streaming: true } }) },
      "the path": { bend: (_card, origin) => claim(`${origin}/old`, binding, version) },
      "being there": { cardPath: null },
    };
    for (const [what, fault] of Object.entries(faults)) {
      scenario(`about ${what}, for ${version} over ${binding}`, async (box, context) => {
        const agent = await startAgent(context, { version, binding, ...fault });
        await use(box, agent.url);
        await assertRunsOnce(box, agent);
      });
    }
  }

  scenario("about the origin is not followed", async (box, context) => {
    const elsewhere = await startAgent(context);
    const agent = await startAgent(context, { bend: () => claim(elsewhere.url, "JSONRPC", "1.0") });
    await use(box, agent.origin);
    await assertRunsOnce(box, agent);
    assert.deepEqual(elsewhere.received, []);
  });

  scenario("for the agent is elsewhere, leads there without the entry's headers", async (box, context) => {
    const keys = [];
    const agent = await startAgent(context, { guard: (request, _, next) => keys.push(request.get("x-key")) && next() });
    const { web, origin } = await listenDuring(context);
    web.on("request", ({ method }, response) =>
      response.writeHead(method === "GET" ? 200 : 405).end(JSON.stringify(claim(agent.url, "JSONRPC", "1.0"))),
    );
    await use(box, `${origin}/card.json`, { headers: { "X-Key": "k1" } });
    await assertRunsOnce(box, agent);
    assert.deepEqual([...new Set(keys)], [undefined]);
  });
});

suite("an agent that bends the specification", () => {
  /** Gives the methods that it has been sent. `answer(method, response)` answers each. */
  async function useBent(box, context, answer) {
    const { web, origin } = await listenDuring(context);
    const methods = [];
    const card = { name: "bent", url: origin, capabilities: { streaming: true } };
    web.on("request", async (request, response) => {
      if (request.method === "GET") return response.end(JSON.stringify(card));
      methods.push((await json(request)).method);
      return answer(methods.at(-1), response);
    });
    await use(box, origin);
    return methods;
  }
  const task = (state, more) => JSON.stringify({ result: { id: "t", status: { state }, ...more } });
  const done = task("COMPLETED", { artifacts: [{ parts: [{ type: "text", text: "done" }] }] });

  scenario("may answer a request for a stream with plain JSON", async (box, context) => {
    await useBent(box, context, (_method, response) => response.end(done));
    assert.equal(await box.text(call("go")), "done");
  });

  scenario("is polled when its stream breaks", async (box, context) => {
    const methods = await useBent(box, context, (method, response) => {
      if (method === "tasks/get") return response.end(done);
      response.writeHead(200, { "content-type": "text/event-stream" });
      return response.write(`data: ping\n\ndata: ${task("working")}\n\n`, () => response.socket.end());
    });
    assert.equal(await box.text(call("go")), "done");
    assert.deepEqual(methods, ["message/stream", "tasks/get"]);
  });

  scenario("may mislabel its events or its JSON, and give a state's number", async (box, context) => {
    const numbered = done.replace('"COMPLETED"', "3");
    for (const [type, body] of [["application/json", `data: ${done}\n\n`], ["text/event-stream", numbered]]) {
      await useBent(box, context, (_method, response) => response.writeHead(200, { "content-type": type }).end(body));
      assert.equal(await box.text(call("go")), "done");
    }
  });

  const passingFaults = {
    "503, five times": [5, (response) => response.writeHead(503).end()],
    500: [2, (response) => response.writeHead(500).end()],
    "an unknown task": [2, (response) => response.end('{"error":{"code":-32001,"message":"no such task"}}')],
  };
  for (const [what, [times, fail]] of Object.entries(passingFaults)) {
    scenario(`keeps its task after polls that get ${what}`, async (box, context) => {
      let polls = 0;
      const methods = await useBent(box, context, (method, response) => {
        if (method !== "tasks/get") return response.end(task("working"));
        return ++polls <= times ? fail(response) : response.end(done);
      });
      assert.equal(await box.text(call("go")), "done");
      assert.deepEqual(methods, ["message/stream", ...Array(times + 1).fill("tasks/get")]);
    });
  }

  const mayHaveRun = {
    "a server error": [3, (response) => response.writeHead(500).end()],
    "a dropped connection": [3, (response) => response.destroy()],
    "an answer of no known shape": [3, (response) => response.end('{"result":{}}')],
    "an unsupported operation": [1, (response) => response.end('{"error":{"code":-32004,"message":"no"}}')],
  };
  for (const [what, [status, answer]] of Object.entries(mayHaveRun)) {
    scenario(`is not sent the message again after ${what}`, async (box, context) => {
      const methods = await useBent(box, context, (_method, response) => answer(response));
      await box.error(call("go"), status);
      assert.deepEqual(methods, ["message/stream"]);
    });
  }
});
