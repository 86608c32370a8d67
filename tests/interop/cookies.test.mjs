// Cookies, which are kept for one connection and one origin.
import assert from "node:assert/strict";

import { startAgent } from "../fixtures/a2a-agent.mjs";
import { listenDuring } from "../fixtures/listen.mjs";
import { MockHttpServer } from "../fixtures/mock-http-server.mjs";
import { useMock } from "./support/remote.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { assertHas, assertLacks } from "./support/text.mjs";

const CALL = "call m:echo text=hello";

/** A fault for the mock that only adds Set-Cookie headers, by the kind of request. */
const sets = (cookies) => (exchange) => {
  if (cookies[exchange.what]) exchange.response.setHeader("set-cookie", cookies[exchange.what]);
  return false;
};
const cookieOf = (server, what) => server.seen(what).at(-1).headers.cookie;

suite("cookies", () => {
  scenario("go back on every request of a session", async (box, t) => {
    const server = await useMock(box, t, { fault: sets({ initialize: ["node=a; Path=/; HttpOnly", "zone=1"] }) });
    assert.equal(await box.text(CALL), "hello");
    for (const what of ["notifications/initialized", "GET", "tools/call", "DELETE"]) {
      assert.equal(cookieOf(server, what), "node=a; zone=1", what);
    }
  });

  scenario("of an HTTP+SSE stream go back on its messages", async (box, t) => {
    const server = await useMock(box, t, { kind: "sse", fault: sets({ GET: ["node=a"] }) });
    assert.equal(await box.text(CALL), "hello");
    assert.equal(cookieOf(server, "tools/call"), "node=a");
  });

  scenario("are replaced, removed and kept to their paths", async (box, t) => {
    const fault = sets({
      initialize: ["node=a", "aged=1", "dated=1", "other=1; Path=/ap", "later=1; Expires=Fri, 31 Dec 9999 23:59:59 GMT"],
      "tools/list": ["node=b", "aged=; Max-Age=0", "dated=; expires=Thu, 01-Jan-70 00:00:01 GMT", "nameless"],
    });
    const server = await useMock(box, t, { fault });
    assert.equal(await box.text(CALL), "hello");
    assert.equal(cookieOf(server, "tools/call"), "later=1; node=b");
  });

  scenario("for the path that a redirect leads to go back there", async (box, t) => {
    const set = sets({ initialize: ["node=a; Path=/api/mcp/", "other=1; Path=/other"] });
    const fault = (exchange) => (exchange.url.endsWith("/") ? set(exchange) : exchange.send(307, "", { location: "/api/mcp/" }));
    const server = await useMock(box, t, { fault });
    assert.equal(await box.text(CALL), "hello");
    assert.equal(cookieOf(server, "tools/call"), "node=a");
  });

  scenario("join those in the entry's headers, which win", async (box, t) => {
    const entry = { headers: { cookie: "login=mine; node=z" } };
    const server = await useMock(box, t, { entry, fault: sets({ initialize: ["node=a", "zone=1"] }) });
    assert.equal(await box.text(CALL), "hello");
    assert.equal(cookieOf(server, "tools/call"), "login=mine; node=z; zone=1");
  });

  scenario("are not shared by two entries of one server, nor kept for a later run", async (box, t) => {
    let sessions = 0;
    const fault = (exchange) => exchange.what === "initialize" && sets({ initialize: [`n${++sessions}=1`] })(exchange);
    const server = await MockHttpServer.start(t, { fault });
    await box.use({ m: { url: server.url }, n: { url: server.url } });
    await box.run("tools");
    await box.run(CALL);
    assert.deepEqual(new Set(server.seen("initialize").map(({ headers }) => headers.cookie)), new Set([undefined]));
    assert.deepEqual(server.seen("tools/list").map(({ headers }) => headers.cookie).sort(), ["n1=1", "n2=1", "n3=1"]);
  });

  scenario("reach no failure, log or file", async (box, t) => {
    const secret = "8f14e45fceea167a";
    const quotes = (call) => call.what === "tools/call" && call.refuse(200, -32603, `bad ${call.headers.cookie}`);
    await useMock(box, t, { fault: (any) => sets({ initialize: [`sid=${secret}`] })(any) || quotes(any) });
    const { stdout, stderr } = await box.run(`--json ${CALL}`, { status: 1 });
    assertHas(stdout, "bad sid=***");
    assertLacks([stdout, stderr, ...box.filesUnder(box.root).map((file) => box.read(file))].join(), secret);
  });

  scenario("of an A2A agent go back to it, and those of its card's origin do not", async (box, t) => {
    const sent = [];
    const guard = (request, response, next) => {
      sent.push(request.get("cookie"));
      response.cookie("node", "a");
      next();
    };
    const agent = await startAgent(t, { guard, streaming: false });
    const card = { supportedInterfaces: [{ url: agent.url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }] };
    const { web, origin } = await listenDuring(t);
    web.on("request", ({ method }, response) =>
      response.writeHead(method === "GET" ? 200 : 405, { "set-cookie": "card=1; Domain=127.0.0.1" }).end(JSON.stringify(card)),
    );
    box.configure({ servers: { planner: { source: "a2a", url: `${origin}/card.json`, call_timeout: 2 } } });
    await box.trust("a2a:planner");
    await box.error("call a2a_agent_planner message=hang", 3);
    assert.deepEqual([...new Set(sent)], [undefined, "node=a"]);
  });
});
