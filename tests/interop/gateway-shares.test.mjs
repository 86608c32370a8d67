// What one token, or one client, can and can't use up.
import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { connect } from "node:net";
import { text as bodyOf } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";

import { openSession, statelessRequest, textOf, UNGUARDED } from "./support/agents.mjs";
import { startGateway } from "./support/gateway.mjs";
import { startPanel } from "./support/panel.mjs";
import { scenario, suite, TENON } from "./support/sandbox.mjs";
import { mock, Recording, sdkServer } from "./support/servers.mjs";
import { assertHas, assertLacks } from "./support/text.mjs";
import { until } from "./support/wait.mjs";

const MIB = 1 << 20;
const toolCall = (id, name, args) => ({ jsonrpc: "2.0", id, method: "tools/call", params: { name, arguments: args } });
const endlessCall = (id, server = "m") => toolCall(id, `${server}__sleep`, { ms: 600_000 });
const cancellation = (requestId) => ({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId } });
const echo = (gateway, bytes = 0) =>
  statelessRequest(gateway, "tools/call", { name: "m__echo", arguments: { text: "hello", padding: "x".repeat(bytes) } });

/** One gateway, as each of two tokens sees it. */
async function startForTwo(box) {
  await box.text("token show");
  const token = await box.text("token add quiet");
  const greedy = await startGateway(box);
  return { greedy, quiet: { ...greedy, token } };
}

/** A POST to /mcp whose body is still to be written. It goes in chunks unless `headers` has its length. */
function beginPost({ url, headers: credentials }, headers = {}) {
  const all = { "Content-Type": "application/json", Accept: "application/json", ...credentials, ...headers };
  return http.request(url, { method: "POST", headers: all, agent: false }).on("error", () => {});
}

/** Announces a body of that size, and returns once the gateway waits for it. */
async function announce(gateway, bytes) {
  const request = beginPost(gateway, { "Content-Length": bytes, Expect: "100-continue" });
  await once(request, "continue");
  return request;
}

suite("a token at its limit", () => {
  for (const [tokens, allowed, status] of [[1, 10, 503], [2, 8, 429]]) {
    scenario(`of running requests, as one of ${tokens}, gets a ${status} and can still cancel`, async (box) => {
      const calls = new Recording(box);
      await box.use({ m: calls.of(mock()) }, { ...UNGUARDED, gateway: { max_connections: 10 } });
      const { greedy, quiet } = tokens === 2 ? await startForTwo(box) : { greedy: await startGateway(box) };
      const { send } = await openSession(greedy);
      const running = Array.from({ length: allowed }, (_, id) => send(endlessCall(id)).catch(() => {}));
      await until("the calls", () => calls.received("tools/call").length === allowed);

      const refused = await echo(greedy);
      assert.deepEqual([refused.status, refused.headers.get("retry-after"), refused.id], [status, "1", 1]);
      assertHas(refused.error.message, "max_connections");
      if (quiet) assert.equal(textOf((await echo(quiet)).result), "hello");
      assert.equal((await send(cancellation(0))).status, 202);
      await running[0];
      await until("room", async () => (await echo(greedy)).status === 200);
    });
  }

  scenario("of unanswered questions holds up nobody else, and can still answer", async (box) => {
    const [a, b, c] = Array(3).fill(sdkServer("handshake")); // a shared process has one open question at most
    await box.use({ a, b, c }, { ...UNGUARDED, gateway: { max_connections: 3 } });
    const { greedy, quiet } = await startForTwo(box);
    const capabilities = { elicitation: { form: {} } };
    const ask = (gateway, name, more) => statelessRequest(gateway, "tools/call", { name, ...more }, { capabilities });
    const { inputRequests, requestState } = (await ask(greedy, "a__form")).result;
    await ask(greedy, "b__form");
    assert.equal((await ask(greedy, "c__form")).status, 429);
    assert.equal((await ask(quiet, "c__form")).result.resultType, "input_required");
    const inputResponses = { [Object.keys(inputRequests)[0]]: { action: "accept", content: { name: "Ada" } } };
    assertHas(textOf((await ask(greedy, "a__form", { requestState, inputResponses })).result), "Ada");
  });

  scenario("of sessions, all in use, leaves one for another token", async (box, t) => {
    box.configure({ gateway: { max_sessions: 3 } });
    const { greedy, quiet } = await startForTwo(box);
    const streams = [];
    while (streams.length < 2) streams.push(await (await openSession(greedy)).openStream(t.signal));
    await assert.rejects(openSession(greedy), /its share.*max_sessions/);
    await openSession(quiet);
    assert.ok(streams.every(({ ok }) => ok));
  });
});

suite("bytes in flight", () => {
  scenario("a large request waits its turn, and holds up neither small ones nor other tokens", async (box) => {
    await box.use({ m: mock() }, { ...UNGUARDED, gateway: { io_timeout: 600 } });
    const { greedy, quiet } = await startForTwo(box);
    const silent = await announce(greedy, 64 * MIB);
    let isAnswered = false;
    const waiting = echo(greedy, MIB).finally(() => (isAnswered = true));
    for (const answer of [await echo(greedy), await echo(greedy, 100_000), await echo(quiet, 2 * MIB)]) {
      assert.equal(textOf(answer.result), "hello");
    }
    assert.ok(!isAnswered);
    silent.destroy();
    assert.equal(textOf((await waiting).result), "hello");
  });

  scenario("a large request that finds no room in time is refused, in chunks too", async (box) => {
    box.configure({ gateway: { io_timeout: 2 } });
    const gateway = await startGateway(box);
    const slow = await announce(gateway, 64 * MIB);
    const trickle = setInterval(() => slow.write(" ".repeat(128 << 10)), 200).unref();
    const [announced, chunked] = [beginPost(gateway, { "Content-Length": MIB }), beginPost(gateway)];
    announced.flushHeaders();
    chunked.write(" ".repeat(MIB));
    chunked.end("{}");
    for (const [response] of await Promise.all([once(announced, "response"), once(chunked, "response")])) {
      assert.deepEqual([response.statusCode, response.headers["retry-after"]], [503, "1"]);
      assertHas(await bodyOf(response), "bytes of large requests");
    }
    clearInterval(trickle);
    slow.destroy();
  });

  scenario("large replies that nobody reads are dropped beyond the limit", async (box) => {
    await box.use({ m: mock() }, { ...UNGUARDED, sanitize: { envelope: false, max_bytes: 16 * MIB }, gateway: { io_timeout: 600 } });
    const gateway = await startGateway(box);
    const unread = [];
    while (unread.length < 6) {
      const request = beginPost(gateway).end(JSON.stringify(toolCall(1, "m__big", { bytes: 12 * MIB })));
      unread.push((await once(request, "response"))[0].on("error", () => {}));
    }
    await delay(3000); // the time that each is given
    const lengths = await Promise.all(unread.map((response) => bodyOf(response).then(({ length }) => length, () => 0)));
    assert.deepEqual(lengths.map((length) => length > 12 * MIB), [false, true, true, true, true, true]);
  });
});

scenario("on stdio, calls to a hung server use up only that server's share", async (box) => {
  await box.use({ hung: mock("--hang"), m: mock() }, UNGUARDED);
  const child = box.start("serve");
  const send = (...messages) => child.type(messages.map((message) => `${JSON.stringify(message)}\n`).join(""));
  send(...Array.from({ length: 5601 }, (_, id) => endlessCall(id, "hung")));
  await child.sees(/"id":5600,.*too many running requests for this server/);
  send(toolCall("other", "m__echo", { text: "hello" }), { jsonrpc: "2.0", id: "ping", method: "ping" });
  await child.sees(/"id":"other","result".*hello/);
  await child.sees(/"id":"ping","result"/);
});

scenario("too few descriptors get a warning only if max_connections was set", async (box) => {
  const startWithFew = async () => {
    const child = box.spawn("prlimit", ["--nofile=256:256", TENON, "serve", "--http", "0"]);
    await child.sees(/listening/);
    return child.stderr;
  };
  assertLacks(await startWithFew(), "ulimit");
  box.configure({ gateway: { max_connections: 1000 } });
  assertHas(await startWithFew(), "enough for 183 connections");
});

scenario("strangers that send to the panel slowly hold none of its threads", async (box) => {
  box.configure({ gateway: { io_timeout: 600 } });
  const gateway = await startPanel(box);
  const head = "POST /api/servers HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n";
  const sockets = Array.from({ length: 40 }, () => connect(gateway.port, "127.0.0.1").on("error", () => {}));
  for (const socket of sockets) socket.write(head);
  for (const [answer] of await Promise.all(sockets.map((socket) => once(socket, "data")))) assertHas(`${answer}`, "100 Continue");
  assert.equal((await fetch(`${gateway.origin}/`)).status, 200);
  for (const socket of sockets) socket.destroy();
});
