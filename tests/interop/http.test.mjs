// Streamable HTTP in both eras.
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";

import { event, toolResult } from "../fixtures/mock-http-server.mjs";
import { on, startEverything, useMock } from "./support/remote.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { LAST_HANDSHAKE, STATELESS } from "./support/servers.mjs";
import { assertHas, assertLacks } from "./support/text.mjs";
import { until } from "./support/wait.mjs";

const ERAS = ["handshake", "stateless"];
const CALL = "call m:echo text=hello";
const onCall = (act) => on("tools/call", act);
const hello = ({ message }) => toolResult(message.id, "hello");
const all =
  (...faults) =>
  (exchange, server) =>
    faults.some((fault) => fault(exchange, server));
const onResume = (act) => on("GET", (get, server) => get.headers["last-event-id"] && act(get, server));

suite("requests", () => {
  scenario("the everything server", async (box) => {
    await box.use({ all: { url: await startEverything(box, "streamableHttp") } });
    assertHas(await box.text("call all:get-sum a=2 b=40.5"), "42.5");
    assertHas(await box.text("call all:trigger-long-running-operation duration=0.2 steps=2"), "completed");
    assert.equal((await box.json("info all")).transport, "http");
  });

  scenario("a session's id and revision go on all that follows, and DELETE ends it", async (box, t) => {
    const server = await useMock(box, t, { entry: { headers: { "X-Team": "a, b=c" } } });
    assert.equal(await box.text(CALL), "hello");
    assert.equal(server.seen("initialize")[0].headers["mcp-protocol-version"], undefined);
    for (const what of ["notifications/initialized", "tools/call", "DELETE"]) {
      const { headers } = server.seen(what)[0];
      assert.equal(headers["mcp-session-id"], "session-1");
      assert.equal(headers["mcp-protocol-version"], LAST_HANDSHAKE);
      assert.equal(headers["mcp-method"], undefined);
    }
    for (const { headers } of server.exchanges) assert.equal(headers["x-team"], "a, b=c");
    assert.equal(server.sessions.size, 0);
  });

  scenario("a DELETE that is never answered does not hold up the end", async (box, t) => {
    await useMock(box, t, { fault: on("DELETE", () => true) });
    assert.equal(await box.text(CALL), "hello");
  });

  scenario("stateless requests repeat their parts in headers, and have no session", async (box, t) => {
    const properties = { text: { type: "string", "x-mcp-header": "Text" } };
    const tools = [{ name: "écho", inputSchema: { type: "object", properties } }];
    const server = await useMock(box, t, { kind: "stateless", tools });
    const encoded = (text) => `=?base64?${Buffer.from(text).toString("base64")}?=`;
    for (const text of ["us west", "世界".repeat(40), " padded ", "a\r\nb: c", "=?base64?x?="]) {
      await box.run(["call", "m:écho", `text=${text}`]);
      const { headers } = server.seen("tools/call").at(-1);
      assert.equal(headers["mcp-protocol-version"], STATELESS);
      assert.equal(headers["mcp-method"], "tools/call");
      assert.equal(headers["mcp-name"], encoded("écho"));
      assert.equal(headers["mcp-param-text"], text === "us west" ? text : encoded(text));
    }
    assert.deepEqual([...server.seen("GET"), ...server.seen("DELETE")], []);
  });

  for (const streams of [false, true]) {
    scenario(`one connection carries all requests that get ${streams ? "events" : "JSON"}`, async (box, t) => {
      const server = await useMock(box, t, { kind: "stateless", streams });
      assert.equal(await box.text(CALL), "hello");
      assert.ok(server.exchanges.length >= 3);
      assert.equal(new Set(server.exchanges.map(({ socket }) => socket)).size, 1);
    });
  }

  for (const kind of ERAS) {
    scenario(`${kind}: SIGINT closes the stream, and only a session is told`, async (box, t) => {
      const server = await useMock(box, t, { kind, fault: onCall((call) => call.stream()) });
      const tenon = box.start(CALL);
      const call = await until("the call", () => server.seen("tools/call")[0]);
      tenon.kill("SIGINT");
      await tenon.ends(130);
      await until("the stream's end", () => call.closed);
      const told = server.seen("notifications/cancelled").map(({ message }) => message.params.requestId);
      assert.deepEqual(told, kind === "handshake" ? [call.message.id] : []);
    });
  }
});

suite("harmless deviations", () => {
  const answers = {
    "keep-alives first": (call) =>
      call.stream(`id: 1\ndata:\n\n: ping\n\nevent: keepalive\ndata: {}\n\n${event(hello(call))}`).end(),
    "a stream that stays open": (call) => call.stream(event(hello(call))),
    "a byte order mark and CR": (call) => call.stream(`\ufeff${event(hello(call)).replaceAll("\n", "\r")}`).end(),
    "no last blank line": (call) => call.stream(event(hello(call)).trimEnd()).end(),
    "JSON with no type": (call) => call.send(200, `\n${JSON.stringify(hello(call), null, 2)}`),
    "JSON called a stream": (call) => call.stream(JSON.stringify(hello(call))).end(),
    "events called plain text": (call) => call.send(200, event(hello(call)), { "content-type": "text/plain" }),
  };
  for (const [name, answer] of Object.entries(answers)) {
    scenario(`an answer with ${name}`, async (box, t) => {
      await useMock(box, t, { fault: onCall(answer) });
      const { stdout, stderr } = await box.run(CALL);
      assert.deepEqual([stdout, stderr], ["hello\n", ""]);
    });
  }

  for (const status of [200, 204]) {
    scenario(`a notification answered with ${status}`, async (box, t) => {
      await useMock(box, t, { fault: on("notifications/initialized", (note) => note.send(status, "ok")) });
      assert.equal(await box.text(CALL), "hello");
    });
  }
});

suite("sessions", () => {
  const refusals = {
    404: (call) => call.send(404),
    400: (call) => call.refuse(400, -32000, "Bad Request: No valid session ID provided"),
  };
  for (const [status, refuse] of Object.entries(refusals)) {
    scenario(`a session that gets ${status} is replaced, and the call is sent again`, async (box, t) => {
      const fault = onCall((call) => call.headers["mcp-session-id"] === "session-1" && refuse(call));
      const server = await useMock(box, t, { fault });
      assert.equal(await box.text(CALL), "hello");
      const sessionsOf = (what) => server.seen(what).map(({ headers }) => headers["mcp-session-id"]);
      assert.deepEqual(sessionsOf("initialize"), [undefined, undefined]);
      assert.deepEqual(sessionsOf("DELETE"), ["session-2"]);
    });
  }

  scenario("a second lost session is reported", async (box, t) => {
    const server = await useMock(box, t, { fault: onCall(refusals[404]) });
    assertHas((await box.error(CALL, 3)).message, "forgotten the session");
    assert.equal(server.seen("tools/call").length, 2);
  });

  for (const status of [400, 404]) {
    scenario(`a tool's own error under ${status} is no lost session, and the tool runs once`, async (box, t) => {
      const error = { code: -32603, message: "Browser session not found" };
      const fault = onCall((call) => call.send(status, { jsonrpc: "2.0", id: call.message.id, error }));
      const server = await useMock(box, t, { fault });
      assertHas((await box.error(CALL, 1)).message, error.message);
      assert.equal(server.seen("tools/call").length, 1);
    });
  }

  scenario("any other 400 is the server's error, and nothing is sent again", async (box, t) => {
    const server = await useMock(box, t, { fault: onCall((call) => call.refuse(400, -32602, "No such colour")) });
    assertHas((await box.error(CALL, 1)).message, "No such colour");
    assert.equal(server.seen("tools/call").length, 1);
  });
});

suite("the GET stream", () => {
  const answerAfter = (ms) => onCall((call) => delay(ms).then(() => call.send(200, hello(call))));

  for (const status of [200, 400, 404, 405, 406]) {
    scenario(`${status} with JSON means that there is none`, async (box, t) => {
      const fault = all(
        on("GET", (get) => get.send(status, {})),
        answerAfter(1500),
      );
      const server = await useMock(box, t, { fault });
      assert.equal(await box.text(CALL), "hello");
      assert.deepEqual([server.seen("GET").length, server.seen("initialize").length], [1, 1]);
    });
  }

  scenario("one that never sends its head holds up nothing", async (box, t) => {
    await useMock(box, t, { fault: on("GET", () => true) });
    assert.equal(await box.text(CALL), "hello");
  });

  scenario("one that closes at once is opened ever more slowly, from its last id", async (box, t) => {
    const fault = all(
      on("GET", (get) => get.stream("retry: 0\nid: 7\ndata:\n\n").end()),
      onCall(() => true),
    );
    const server = await useMock(box, t, { fault });
    box.start(CALL);
    const [, second, third, fourth] = await until("4 GETs", () => server.seen("GET")[3] && server.seen("GET"));
    assert.ok(third.time - second.time > 900 && fourth.time - third.time > 1900);
    assert.equal(second.headers["last-event-id"], "7");
  });

  const ping = event({ jsonrpc: "2.0", id: "question", method: "ping" });
  for (const carrier of ["GET", "tools/call"]) {
    scenario(`a question on the stream of the ${carrier} is answered while the call runs`, async (box, t) => {
      const fault = all(
        on(carrier, (exchange) => exchange.stream(ping)),
        onCall((call) => call.stream()),
      );
      const server = await useMock(box, t, { fault });
      const tenon = box.start(CALL);
      const call = await until("the answer", () => server.seen("answer")[0] && server.seen("tools/call")[0]);
      assert.deepEqual(server.seen("answer")[0].message, { jsonrpc: "2.0", id: "question", result: {} });
      call.response.end(event(hello(call)));
      assert.equal((await tenon.ends(0)).stdout, "hello\n");
    });
  }
});

suite("cut responses", () => {
  const primed = "id: first\nretry: 400\ndata:\n\n";
  const endings = {
    ends: (call) => call.stream(primed).end(),
    "breaks inside an event": (call) => call.cut(`${primed}id: second\ndata: {"jsonrpc"`),
  };
  for (const [name, end] of Object.entries(endings)) {
    scenario(`a stream that ${name} is resumed after its last whole event`, async (box, t) => {
      const resume = onResume((get, server) => get.stream(event(hello(server.seen("tools/call")[0]))));
      const server = await useMock(box, t, { fault: all(onCall(end), resume) });
      assert.equal(await box.text(CALL), "hello");
      const get = server.seen("GET").find(({ headers }) => headers["last-event-id"]);
      assert.equal(get.headers["last-event-id"], "first");
      assert.ok(get.time - server.seen("tools/call")[0].time >= 390);
      assert.equal(server.seen("tools/call").length, 1);
    });
  }

  const losses = {
    "an empty stream": { fault: onCall((call) => call.stream().end()) },
    "a stream with no id": { fault: onCall((call) => call.cut(": ping\n\n")) },
    "a stateless stream": { kind: "stateless", fault: onCall(endings.ends) },
    "a 202 with no GET stream": { fault: onCall((call) => call.send(202)) },
    "truncated JSON": { fault: onCall((call) => call.cut(JSON.stringify(hello(call)), { "content-length": 999 })) },
    "a resumption that finds no session": { fault: all(onCall(endings.ends), onResume((get) => get.send(404))) },
    "resumptions that bring nothing": { fault: all(onCall(endings.ends), onResume((get) => get.stream().end())) },
  };
  for (const [name, options] of Object.entries(losses)) {
    scenario(`after ${name} the outcome is unknown, and the call is not repeated`, async (box, t) => {
      const server = await useMock(box, t, options);
      assertHas((await box.error(CALL, 3)).message, "disconnected, outcome unknown");
      assert.equal(server.seen("tools/call").length, 1);
      if (options.kind) assert.equal(server.seen("GET").length, 0);
    });
  }

  for (const start of ['{"result":"', 'data: {"result":"']) {
    scenario(`${start}... is refused at the limit, before its end`, async (box, t) => {
      const fault = onCall((call) => call.stream(start + "x".repeat(200_000)));
      await useMock(box, t, { fault, settings: { limits: { max_message_bytes: 100_000 } } });
      assertHas((await box.error(CALL, 3)).message, "limits.max_message_bytes");
    });
  }
});

suite("refusals", () => {
  for (const status of [400, 401, 403, 404, 405]) {
    scenario(`${status} to the probe alone leads to a handshake`, async (box, t) => {
      const fault = on("server/discover", (probe) => probe.refuse(status, -32000, "Unsupported protocol version"));
      await useMock(box, t, { fault, entry: { headers: { Authorization: "Bearer good-token" } } });
      assert.equal(await box.text(CALL), "hello");
    });
  }

  for (const [status, code] of [[400, -32020], [400, -32022], [404, -32601]]) {
    scenario(`a refused probe is the cause when the handshake gets ${code}`, async (box, t) => {
      const challenge = { "www-authenticate": 'Bearer error="insufficient_scope", scope="admin"' };
      const fault = (exchange) =>
        exchange.what === "initialize" ? exchange.refuse(status, code, "No handshake") : exchange.send(403, "", challenge);
      const server = await useMock(box, t, { fault, entry: { headers: { Authorization: "Bearer weak-token" } } });
      assertHas((await box.error(CALL, 5)).hint, "scope");
      assert.equal(server.seen("initialize").length, 1);
      assert.equal(server.seen("GET").length, 0);
    });
  }

  scenario("401 asks for a sign-in, and no other transport is tried", async (box, t) => {
    const fault = (exchange) => exchange.send(exchange.what === "GET" ? 405 : 401, "", { "www-authenticate": "Bearer" });
    const server = await useMock(box, t, { fault });
    const error = await box.error(CALL, 5);
    assert.equal(error.stage, "sign-in");
    assertHas(error.message, "401");
    assert.equal(server.seen("GET").filter(({ url }) => !url.includes("/.well-known/")).length, 0);
  });

  scenario("403 for want of a scope asks for a sign-in", async (box, t) => {
    const challenge = { "www-authenticate": 'Bearer error="insufficient_scope", scope="write"' };
    await useMock(box, t, { fault: onCall((call) => call.send(403, "", challenge)) });
    assertHas((await box.error(CALL, 5)).hint, "scope");
  });

  scenario("a failure has the status, the URL without its query, and a short excerpt", async (box, t) => {
    const server = await useMock(box, t, { fault: (any) => any.send(500, "out of\norder ".repeat(50_000)) });
    await box.use({ m: { url: `${server.url}?key=open-sesame` } });
    const { message } = await box.error(CALL, 3);
    assertHas(message, `${server.url} answered HTTP 500: out of order`);
    assertLacks(message, "open-sesame");
    assert.ok(message.length < 400);
    assert.deepEqual(
      server.exchanges.map(({ what }) => what),
      ["server/discover", "initialize"],
    );
  });

  scenario("a web page is called one", async (box, t) => {
    const page = "<!doctype html><title>Guest Wi-Fi</title><p>Welcome";
    await useMock(box, t, { fault: (any) => any.send(200, page, { "content-type": "text/html" }) });
    const error = await box.error(CALL, 3);
    assertHas(error.message, 'an HTML page titled "Guest Wi-Fi"');
    assertHas(error.hint, "`url`");
  });
});
