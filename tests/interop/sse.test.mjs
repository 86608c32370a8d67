// The HTTP+SSE transport, and the fall-back to it.
import assert from "node:assert/strict";

import { MockHttpServer } from "../fixtures/mock-http-server.mjs";
import { on, startEverything, useMock } from "./support/remote.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { assertHas, assertLacks } from "./support/text.mjs";
import { until } from "./support/wait.mjs";

const CALL = "call m:echo text=hello";

const useSse = (box, context, { entry, ...options } = {}) =>
  useMock(box, context, { kind: "sse", entry: { transport: "sse", ...entry }, ...options });

suite("choosing the transport", () => {
  scenario("the everything server is found from its URL alone", async (box) => {
    await box.use({ all: { url: await startEverything(box, "sse") } });
    assertHas(await box.text("call all:get-sum a=2 b=40.5"), "42.5");
    assertHas(await box.text("call all:trigger-long-running-operation duration=0.2 steps=2"), "completed");
    assert.equal((await box.json("info all")).transport, "sse");
  });

  scenario("Streamable HTTP is tried first, and static headers go on every request", async (box, t) => {
    const server = await useMock(box, t, { kind: "sse", entry: { headers: { "X-Team": "blue" } } });
    assert.equal(await box.text(CALL), "hello");
    const opening = server.exchanges.slice(0, 4).map(({ what }) => what);
    assert.deepEqual(opening, ["server/discover", "initialize", "GET", "initialize"]);
    for (const { headers } of server.exchanges) assert.equal(headers["x-team"], "blue");
  });

  scenario("a named transport has no fall-back", async (box, t) => {
    const server = await useSse(box, t, { entry: { transport: "http" } });
    assertHas((await box.error(CALL, 3)).message, "405");
    assert.equal(server.seen("GET").length, 0);
  });

  scenario("when both fail, both are reported", async (box, t) => {
    await useMock(box, t, { fault: (any) => any.send(any.what === "GET" ? 404 : 405) });
    assert.match((await box.error(CALL, 3)).message, /over http: .*405.*over sse: .*404/);
  });
});

suite("the address for messages", () => {
  const unprefixed = (session) => `/messages?session=${session}`;

  scenario("one that lacks a proxy's prefix is shown, with the setting that mends it", async (box, t) => {
    const server = await useSse(box, t, { announce: unprefixed });
    const error = await box.error(CALL, 3);
    assertHas(error.message, `${server.origin}/messages answered HTTP 404`);
    assertLacks(error.message, "session-1");
    assertHas(error.hint, "message_url");
  });

  scenario("message_url replaces it and keeps its query", async (box, t) => {
    const server = await useSse(box, t, { announce: unprefixed, entry: { message_url: "/api/messages?team=7" } });
    assert.equal(await box.text(CALL), "hello");
    assert.equal(server.seen("tools/call")[0].url, "/api/messages?team=7&session=session-1");
  });

  scenario("one on another origin gets nothing", async (box, t) => {
    const other = await MockHttpServer.start(t);
    await useSse(box, t, { announce: () => other.url });
    assertHas((await box.error(CALL, 4)).message, other.url, "origin");
    assert.deepEqual(other.exchanges, []);
  });

  scenario("a stream that never gives one is explained", async (box, t) => {
    await useSse(box, t, { fault: on("GET", (get) => get.stream(": ping\n\n").end()) });
    assertHas((await box.error(CALL, 3)).message, "`endpoint` event");
  });
});

suite("the stream", () => {
  scenario("its end fails the call in flight, which is not repeated", async (box, t) => {
    const fault = on("tools/call", (call, server) => call.send(202) && server.sessions.get("session-1").end());
    const server = await useSse(box, t, { fault });
    assertHas((await box.error(CALL, 3)).message, "closed its event stream");
    assert.equal(server.seen("tools/call").length, 1);
  });

  scenario("a forgotten session gets a new stream and a new handshake", async (box, t) => {
    const server = await useSse(box, t, { fault: on("tools/call", (call) => call.url.endsWith("-1") && call.send(404)) });
    assert.equal(await box.text(CALL), "hello");
    const sessions = server.seen("initialize").map(({ url }) => url.split("=")[1]);
    assert.deepEqual(sessions, ["session-1", "session-2"]);
  });

  scenario("401 asks for a sign-in", async (box, t) => {
    await useSse(box, t, { fault: (any) => any.send(401) });
    assert.equal((await box.error(CALL, 5)).stage, "sign-in");
  });

  scenario("an event past the limit is refused", async (box, t) => {
    const fault = on("tools/call", (call, server) => {
      server.sessions.get("session-1").write(`data: ${"x".repeat(60_000)}`);
      return call.send(202);
    });
    await useSse(box, t, { fault, settings: { limits: { max_message_bytes: 50_000 } } });
    assertHas((await box.error(CALL, 3)).message, "limits.max_message_bytes");
  });

  scenario("SIGINT tells the server", async (box, t) => {
    const server = await useSse(box, t, { fault: on("tools/call", (call) => call.send(202)) });
    const tenon = box.start(CALL);
    const call = await until("the call", () => server.seen("tools/call")[0]);
    tenon.kill("SIGINT");
    await tenon.ends(130);
    assert.equal(server.seen("notifications/cancelled")[0].message.params.requestId, call.message.id);
  });
});
