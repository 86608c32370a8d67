import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import * as http from "node:http";
import * as https from "node:https";
import { createInterface } from "node:readline";

import { WebSocketServer } from "ws";

import { privateCa } from "../../interop/support/certificates.mjs";
import { scenario, suite } from "../../interop/support/sandbox.mjs";
import { mock, referenceServer, sdkServer } from "../../interop/support/servers.mjs";
import { until } from "../../interop/support/wait.mjs";
import { listen, startBehind, useExamples } from "./support.mjs";

/** Puts `ws` in front of a stdio server. `relay(socket, line, wire)` passes on each line that the server prints. */
async function serve(box, context, { behind = mock(), relay = (socket, line) => socket.send(line), tls, token } = {}) {
  const identity = tls && { cert: readFileSync(tls.cert), key: readFileSync(tls.key) };
  const web = tls ? https.createServer(identity) : http.createServer();
  const verifyClient = ({ req }) => !token || req.headers.authorization === `Bearer ${token}`;
  const sockets = new WebSocketServer({ server: web, verifyClient });
  const seen = { sockets, protocols: [], pongs: [], closes: [] };
  sockets.on("connection", (socket, request) => {
    const child = startBehind(box, behind);
    createInterface(child.stdout).on("line", (line) => relay(socket, line, request.socket));
    seen.protocols.push(socket.protocol);
    socket.on("message", (message) => child.stdin.write(`${message}\n`));
    socket.on("pong", (data) => seen.pongs.push(String(data)));
    socket.on("close", (code) => seen.closes.push(code));
  });
  const { port } = await listen(context, web, 0, "127.0.0.1");
  return { ...seen, url: `${tls ? "wss" : "ws"}://127.0.0.1:${port}/mcp` };
}

const use = (box, entry, settings) => useExamples(box, { websocket: true }, { w: entry }, settings);

/** A relay that answers the call `echo text=fault` by `act(socket, wire)`. */
const onCall = (act) => (socket, line, wire) => (line.includes('"fault"') ? act(socket, wire) : socket.send(line));

const closeCode = (server) => until("the socket's end", () => server.closes.at(-1));

suite("the websocket example", () => {
  scenario("calls a reference server, and closes properly", async (box, context) => {
    const server = await serve(box, context, { behind: referenceServer("everything") });
    await use(box, { url: server.url });
    assert.equal(await box.text("call w:echo message=hello"), "Echo: hello");
    assert.deepEqual(server.protocols, ["mcp"]);
    assert.equal(await closeCode(server), 1000);
  });

  scenario("carries messages of each length encoding to a stateless server and back", async (box, context) => {
    await use(box, { url: (await serve(box, context, { behind: sdkServer("stateless") })).url });
    for (const text of ["é", "é".repeat(1_000_000)]) {
      box.write("text", text);
      assert.ok((await box.json("call w:echo text@=text")).content[0].text === text);
    }
  });

  scenario("joins fragments of any size, and answers pings between them", async (box, context) => {
    const sizes = [0, 1, 2, 125, 126, 127, 65535, 65536];
    const relay = (socket, line) => {
      let rest = Buffer.from(line);
      for (const size of sizes) {
        socket.send(rest.subarray(0, size), { binary: false, fin: false });
        socket.ping(`after ${size}`);
        rest = rest.subarray(size);
      }
      socket.send(rest);
    };
    const server = await serve(box, context, { relay });
    await use(box, { url: server.url });
    const text = "€".repeat(50_000);
    box.write("text", text);
    assert.ok((await box.json("call w:echo text@=text")).content[0].text === text);
    assert.deepEqual(
      server.pongs.slice(0, sizes.length),
      sizes.map((size) => `after ${size}`),
    );
  });

  scenario("checks the certificate of a wss server, and sends a static header", async (box, context) => {
    const ca = await privateCa(box);
    const { url } = await serve(box, context, { tls: await ca.issue("server", "IP:127.0.0.1"), token: "static-token" });
    const tls = { extra_ca_certs: [ca.cert] };
    const headers = { Authorization: "Bearer static-token" };
    const servers = { good: { url, tls, headers }, stranger: { url, headers }, bare: { url, tls, auth: "none" } };
    await useExamples(box, { websocket: true }, servers);
    assert.equal(await box.text("call good:echo text=hello"), "hello");
    assert.match((await box.error("call stranger:echo", 3)).message, /certificate/);
    assert.match((await box.error("call bare:echo", 5)).message, /401/);
  });

  scenario("works with the token-command example, over TLS and after a 401", async (box, context) => {
    const ca = await privateCa(box);
    const { url } = await serve(box, context, { tls: await ca.issue("server", "IP:127.0.0.1"), token: "new-token" });
    const script = box.script("token.sh", '[ -e "$1" ] && echo new-token || echo old-token; touch "$1"');
    const config = { commands: { default: { argv: [script, box.path("ran")], origin: url } } };
    const plugins = { websocket: true, "token-command": { enabled: true, config } };
    await useExamples(box, plugins, { w: { url, auth: "token-command", tls: { extra_ca_certs: [ca.cert] } } });
    assert.equal(await box.text("call w:echo text=hello"), "hello");
  });

  const raw = (hex) => (socket, wire) => wire.write(Buffer.from(hex, "hex"));
  const twoHalves = (socket) => [false, false].forEach((fin) => socket.send("x".repeat(60_000), { fin }));
  const faults = [
    ["a close frame", (socket) => socket.close(4000, "going away"), /code 4000: going away/],
    ["a cut connection", (socket, wire) => wire.end(), /without a close frame/],
    ["fragments past the limit", twoHalves, /more than 100000 bytes/, 1009],
    ["a declared length past the limit", raw("817fffffffffffffffff"), /more than 100000 bytes/, 1009],
    ["a masked frame", raw("818000000000"), /a masked frame/, 1002],
    ["a reserved bit", raw("c100"), /extension/, 1002],
    ["an unknown opcode", raw("8300"), /unknown kind/, 1002],
    ["a fragmented ping", raw("0900"), /control frame/, 1002],
    ["a stray continuation", raw("8000"), /out of order/, 1002],
    ["a message inside another", raw("01008100"), /out of order/, 1002],
  ];
  for (const [name, act, message, code] of faults) {
    scenario(`fails the call on ${name}`, async (box, context) => {
      const server = await serve(box, context, { relay: onCall(act) });
      await use(box, { url: server.url }, { limits: { max_message_bytes: 100_000 } });
      assert.match((await box.error("call w:echo text=fault", 3)).message, message);
      if (code) assert.equal(await closeCode(server), code);
    });
  }

  const wrongHeaders = [
    ["Sec-WebSocket-Accept", "AAAAAAAAAAAAAAAAAAAAAAAAAAA=", /wrong Sec-WebSocket-Accept/],
    ["Sec-WebSocket-Protocol", "chat", /other than mcp/],
    ["Sec-WebSocket-Extensions", "permessage-deflate", /not offered/],
  ];
  for (const [name, value, message] of wrongHeaders) {
    scenario(`refuses an upgrade with a wrong ${name}`, async (box, context) => {
      const server = await serve(box, context);
      server.sockets.on("headers", (lines) => {
        const kept = lines.filter((line) => !line.startsWith(name));
        lines.splice(0, Infinity, ...kept, `${name}: ${value}`);
      });
      await use(box, { url: server.url });
      assert.match((await box.error("call w:echo", 3)).message, message);
    });
  }
});
