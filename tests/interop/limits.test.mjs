// The documented limits, at their value and just past it, with Tenon's memory capped.
// docs/fuzzing.md names those that other tests try.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";

import { event, MockHttpServer, toolResult } from "../fixtures/mock-http-server.mjs";
import { openSession, statelessRequest, UNGUARDED } from "./support/agents.mjs";
import { Bundle, schemaOf } from "./support/bundle.mjs";
import { startGateway } from "./support/gateway.mjs";
import { Admin, startPanel } from "./support/panel.mjs";
import { on, useMock } from "./support/remote.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { STATELESS } from "./support/servers.mjs";
import { until } from "./support/wait.mjs";

const KIB = 1024;
const MIB = 1024 * KIB;

const x = (count) => "x".repeat(count);
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const toolsOf = (count) => many(count, (index) => ({ name: `t${index}`, description: "job", inputSchema: { type: "object" } }));
const answering = (result) => (call) => call.send(200, { jsonrpc: "2.0", id: call.message.id, result });

/** A scenario in which no program can get more than `bytes` of memory. Child.ends() caps the time. */
function capped(name, body, bytes = 384 * MIB) {
  scenario(name, (box, t) => {
    const spawn = box.spawn.bind(box);
    box.spawn = (command, args, options) => spawn("prlimit", [`--data=${bytes}`, command, ...args], options);
    return body(box, t);
  });
}

// ---- Limits that refuse. Each attempt starts Tenon on `count` of something, and gives the child ----

function launch(box, args, { input, ...options } = {}) {
  const child = box.start(args, options);
  child.closeInput(input);
  return child;
}

const listing = (file, text, env) => (box, count) => launch(box, ["list", "--config", box.write(file, text(count))], { env });

/** The server answers a call as `answer` does. */
const calling = (answer, settings) => async (box, count, t) => {
  await useMock(box, t, { fault: on("tools/call", (call) => answer(call, count)), settings });
  return launch(box, "call m:echo");
};

const padded = (call, bytes) => JSON.stringify(toolResult(call.message.id, "")).padEnd(bytes);
const inBody = (call, bytes) => call.send(200, padded(call, bytes), { "content-type": "application/json" });
const inEvent = (call, bytes) => call.stream(`data: ${padded(call, bytes)}\n\n`).end();

function underLongHead(call, bytes) {
  const body = padded(call, 0);
  const start = `HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: ${body.length}\r\nConnection: close\r\nX: `;
  return call.socket.end(`${start.padEnd(bytes - 4, "x")}\r\n\r\n${body}`);
}

const listingTools = (limits) => async (box, count, t) => {
  await useMock(box, t, { tools: toolsOf(count), settings: { limits } });
  return launch(box, "tools m");
};

async function listingPages(box, count, t) {
  const pages = toolsOf(count).map((tool, index) => ({ tools: [tool], nextCursor: index + 1 < count ? tool.name : undefined }));
  await useMock(box, t, { fault: on("tools/list", (call) => answering(pages.shift())(call)), settings: { limits: { max_pages: 3 } } });
  return launch(box, "tools m");
}

const ALIAS_FILE_BYTES = 12_000;

/** An anchor costs a copy too. */
function aliases(count) {
  const copies = count + ALIAS_FILE_BYTES - 101;
  const uses = [...many(Math.floor(copies / 100), () => "*h"), ...many(copies % 100, () => "*o")];
  return `$schema: [&o x, &h [${many(99, () => "x")}], ${uses}]\n`.padEnd(ALIAS_FILE_BYTES);
}

const SMALL_FILES = { TENON_MAX_CONFIG_BYTES: "1000" };

function readingDotenv(box, bytes) {
  box.write(".env", "V=a\n".padEnd(bytes));
  return listing("a.yaml", () => 'plugin_dirs: ["${V}"]', SMALL_FILES)(box);
}

function expanding(box, bytes) {
  return listing("a.yaml", () => 'tls: {client_cert: "${A}${B}"}', { ...SMALL_FILES, A: x(500), B: x(bytes - 500) })(box);
}

function importing(box, count) {
  box.configure({ imports: many(count, (index) => box.write(`${index}.yaml`, "")) });
  return launch(box, "list");
}

const sending = (...flags) => async (box, bytes, t) => {
  await useMock(box, t);
  return launch(box, ["call", "m:echo", "-", ...flags], { input: "{}".padEnd(bytes) });
};

/** A model that is always busy. */
async function useBusyModel(box, t) {
  const server = await MockHttpServer.start(t, { fault: (request) => request.send(503) });
  box.configure({ llm: { type: "openai", model: "none", base_url: server.origin } });
  return server;
}

async function asking(box, bytes, t) {
  await useBusyModel(box, t);
  return launch(box, "ask -", { input: x(bytes) });
}

function namingSkill(box, length) {
  new Bundle(box).skill(x(length));
  return launch(box, "list");
}

function installing(box, bytes) {
  const manifest = JSON.stringify({ $schema: schemaOf("plugin"), name: "large" });
  box.write("plugin/plugin.json", manifest);
  fs.truncateSync(box.write("plugin/sparse", ""), bytes - manifest.length);
  return launch(box, "plugins install ./plugin");
}

/** Gives up at the first prompt, if there is one. */
const fillingIn = (properties) => async (box, count, t) => {
  const params = { message: "Tell me", requestedSchema: { type: "object", properties: properties(count) } };
  const question = { resultType: "input_required", inputRequests: { form: { method: "elicitation/create", params } } };
  await useMock(box, t, { kind: "stateless", fault: on("tools/call", (call) => !call.message.params.inputResponses && answering(question)(call)) });
  const terminal = box.terminal("call m:echo", { env: { NO_COLOR: "1" } });
  await until("a prompt or the end", () => terminal.ended || terminal.output.endsWith("> "));
  terminal.type("\u0004");
  return terminal;
};

async function typingSecret(box, bytes) {
  const terminal = box.terminal("secret set key");
  await terminal.sees(/\(not shown\): /);
  terminal.type(`${x(bytes)}\nshort\n`);
  return terminal;
}

/** `status` is what Tenon ends with when it refuses: 0 if it only warns. */
const REFUSALS = [
  { of: "bytes in a body", most: 9999, by: calling(inBody, { limits: { max_message_bytes: 9999 } }), status: 3, says: /max_message_bytes/ },
  { of: "bytes in an event", most: 9999, by: calling(inEvent, { limits: { max_message_bytes: 9999 } }), status: 3, says: /max_message_bytes/ },
  { of: "bytes in a response's head", most: 256 * KIB, by: calling(underLongHead), status: 3, says: /headers are longer/ },
  { of: "tools", most: 3, by: listingTools({ max_tools: 3 }), status: 3, says: /max_tools/ },
  { of: "pages", most: 3, by: listingPages, status: 3, says: /max_pages/ },
  { of: "max_wire_name_length", most: 64, by: listing("a.yaml", (count) => `limits: {max_wire_name_length: ${count}}`), status: 2, says: /from 32 to 64/ },
  { of: "bytes in a .env", most: 1000, by: readingDotenv, status: 2, says: /larger than/ },
  { of: "bytes of expanded variables", most: 1000, by: expanding, status: 2, says: /expand to more/ },
  { of: "levels of JSON", most: 64, by: listing("a.json", (count) => `{"$schema": ${"[".repeat(count - 1)}${"]".repeat(count - 1)}}`), status: 2, says: /nested more/ },
  { of: "levels of TOML", most: 64, by: listing("a.toml", (count) => `mcp_servers = {}\n${many(count, () => "a").join(".")} = 1`), status: 2, says: /nested more/ },
  { of: "values copied by aliases", most: 250_000, by: listing("a.yaml", aliases), status: 2, says: /aliases expand/ },
  { of: "imported files", most: 256, by: importing, status: 0, says: /more than 256 imports/ },
  { of: "rules in an imported file", most: 1000, by: listing(".gsloth.config.json", (count) => ({ allowedTools: many(count, String) })), status: 2, says: /at most 1000 rules/ },
  { of: "bytes under --max-input 1", most: MIB, by: sending("--max-input", "1"), status: 2, says: /--max-input/ },
  { of: "characters in a secret's name", most: 128, by: (box, count) => launch(box, ["secret", "set", x(count)], { input: "a" }), status: 2, says: /128/ },
  { of: "bytes in a secret", most: MIB, by: (box, bytes) => launch(box, "secret set a", { input: x(bytes) }), status: 2, says: /larger than/ },
  { of: "bytes in a typed secret", most: 4094, by: typingSecret, status: 0, says: /more than a terminal takes/ },
  { of: "fields in a form", most: 200, by: fillingIn((count) => Object.fromEntries(many(count, (index) => [`f${index}`, { type: "string" }]))), status: 0, says: /more than 200 fields/ },
  { of: "choices in a field", most: 1000, by: fillingIn((count) => ({ f: { type: "string", enum: many(count, String) } })), status: 0, says: /more than 1000 choices/ },
  { of: "characters in a skill's name", most: 64, by: namingSkill, status: 0, says: /up to 64/ },
];

/** To accept this much takes long, so these are tried only past their value. */
const LARGE_REFUSALS = [
  { of: "bytes in a message", most: 64 * MIB, by: calling(inEvent), status: 3, says: /max_message_bytes/ },
  { of: "tools", most: 100_000, by: listingTools(), status: 3, says: /max_tools/ },
  { of: "bytes in a config file", most: 16 * MIB, by: listing("a.yaml", (bytes) => " ".repeat(bytes)), status: 2, says: /larger than/ },
  { of: "bytes of arguments", most: 64 * MIB, by: sending(), status: 2, says: /--max-input/ },
  { of: "bytes in a question", most: 16 * MIB, by: asking, status: 2, says: /larger than/ },
  { of: "bytes in a plugin", most: 4096 * MIB, by: installing, status: 2, says: /4 GiB/ },
];

// ---- Limits that cut or drop. Each attempt offers `count` of something, and says whether Tenon took it all ----

async function forModel(box, t, block) {
  await useMock(box, t, { fault: on("tools/call", answering({ content: [block] })) });
  return (await box.json("call m:echo --for-model")).content[0];
}

const showsText = async (box, bytes, t) => (await forModel(box, t, { type: "text", text: x(bytes) })).text.includes(x(bytes));

async function showsImage(box, bytes, t) {
  const data = Buffer.alloc(bytes).toString("base64");
  return (await forModel(box, t, { type: "image", mimeType: "image/png", data })).data === data;
}

/** The store holds these results, each `{bytes, minutes}`, when it is next used. */
const keepsOverflows = (results) => async (box, count) => {
  const files = results(count).map(({ bytes = 0, minutes = 0 }, index) => {
    const file = box.write(join(box.stateFolder, "overflow", `${index}`), "");
    const then = Date.now() / 1000 - minutes * 60;
    fs.truncateSync(file, bytes);
    fs.utimesSync(file, then, then);
    return file;
  });
  await box.run("call read_more handle=none", { status: 1 });
  return files.every(fs.existsSync);
};

async function keepsAuditFiles(box, count, t) {
  await useMock(box, t, { settings: { audit: { path: box.path("audit/log"), max_bytes: 1, keep: 3 } } });
  for (let call = 0; call < count; call++) await box.run("call m:echo");
  return box.filesUnder("audit").length > count;
}

/** Lines of 1 KiB and a little more. */
async function logLines(box, count, t) {
  const line = event({ jsonrpc: "2.0", method: "notifications/message", params: { level: "error", data: x(KIB) } });
  const child = await calling((call) => call.stream(line.repeat(count) + event(toolResult(call.message.id, ""))).end())(box, count, t);
  await child.ends(0);
}

async function showsLog(box, count, t) {
  await logLines(box, count, t);
  return (await box.json("logs m")).entries.filter(({ text }) => text.includes(x(KIB))).length === count;
}

async function readsQuery(box, bytes, t) {
  await useMock(box, t, { tools: toolsOf(1) });
  return (await box.json(["search", "job".padStart(bytes)])).tools.length > 0;
}

async function searchesInstructions(box, bytes, t) {
  const instructions = "zebra".padStart(bytes);
  await useMock(box, t, { fault: on("server/discover", answering({ supportedVersions: [STATELESS], capabilities: { tools: {} }, instructions })), kind: "stateless" });
  return (await box.json("search zebra")).tools.length > 0;
}

async function quotesBody(box, bytes, t) {
  const child = await calling((call) => call.send(500, x(bytes)))(box, bytes, t);
  return (await child.ends(3)).stderr.includes(x(bytes));
}

async function keepsWireName(box, length, t) {
  const name = x(length - "m__".length);
  await useMock(box, t, { tools: [{ name }], settings: { limits: { max_wire_name_length: 32 } } });
  return (await box.text("tools m --format openai")).includes(`"m__${name}"`);
}

const callThrough = (gateway, name, args) => statelessRequest(gateway, "tools/call", { name, arguments: args });

async function findsTools(box, limit, t) {
  await useMock(box, t, { tools: toolsOf(60), settings: UNGUARDED });
  const { result } = await callThrough(await startGateway(box, ["--mode", "search"]), "search_tools", { query: "job", limit });
  return result.content[0].text.match(/m__t\d+/g).length === limit;
}

async function opensSessions(box, count, t) {
  box.configure({ gateway: { max_sessions: 2 } });
  const gateway = await startGateway(box);
  const streams = []; // an idle session would make room
  while (streams.length < count) {
    const session = await openSession(gateway).catch((error) => assert.match(error.message, /max_sessions/));
    if (!session) return false;
    streams.push(await session.openStream(t.signal));
  }
  return streams.every(({ ok }) => ok);
}

const panelTakes = (field, entry) => async (box, count) => {
  const admin = await Admin.logIn(await startPanel(box));
  const body = JSON.stringify({ name: "a", url: "https://tools.test", ...entry(count) });
  const response = await fetch(`${admin.origin}/api/servers`, { method: "POST", headers: admin.headers, body });
  if (!response.ok) assert.equal((await response.json()).error.field, field);
  return response.ok;
};

async function panelShowsAudit(box, count) {
  box.configure({ audit: { path: box.write("audit.jsonl", "{}\n".repeat(count), 0o600) } });
  return (await (await Admin.logIn(await startPanel(box))).ask("GET", "audit")).entries.length === count;
}

const CUTS = [
  { of: "bytes of text for a model", most: 51_200, by: showsText },
  { of: "bytes of an image for a model", most: 5 * MIB, by: showsImage },
  { of: "results kept for read_more", most: 256, by: keepsOverflows((count) => many(count, () => ({}))) },
  { of: "bytes kept for read_more", most: 256 * MIB, by: keepsOverflows((bytes) => [{ bytes: bytes - 1 }, { bytes: 1 }]) },
  { of: "begun minutes for read_more", most: 30, by: keepsOverflows((minutes) => [{ minutes: minutes - 0.99 }]) },
  { of: "rotated audit files", most: 3, by: keepsAuditFiles },
  { of: "entries of tenon logs", most: 100, by: showsLog },
  { of: "bytes of a query", most: 4096, by: readsQuery },
  { of: "bytes of searched instructions", most: 400, by: searchesInstructions },
  { of: "bytes quoted from a refusal", most: 200, by: quotesBody },
  { of: "characters in a name for a model", most: 32, by: keepsWireName },
  { of: "results of search_tools", most: 50, by: findsTools },
  { of: "sessions in use", most: 2, by: opensSessions },
  { of: "characters in a panel entry's name", most: 64, by: panelTakes("name", (count) => ({ name: "é".repeat(count) })) },
  { of: "headers in a panel entry", most: 20, by: panelTakes("headers", (count) => ({ auth: "headers", headers: many(count, (index) => ({ name: `H${index}`, value: "v" })) })) },
  { of: "audit lines in the panel", most: 200, by: panelShowsAudit },
];

suite("limits", () => {
  // It is first because it waits for 15 s.
  capped("a busy model is asked again 5 times", async (box, t) => {
    const model = await useBusyModel(box, t);
    await box.run("ask hello", { status: 1 });
    assert.equal(model.exchanges.length, 1 + 5);
  });

  for (const { of, most, by, status, says } of [...LARGE_REFUSALS, ...REFUSALS]) {
    capped(`${most + 1} ${of} are refused`, async (box, t) => assert.match((await (await by(box, most + 1, t)).ends(status)).output, says));
  }
  for (const { of, most, by, says } of REFUSALS) {
    capped(`${most} ${of} are accepted`, async (box, t) => assert.doesNotMatch((await (await by(box, most, t)).ends(0)).output, says));
  }
  for (const { of, most, by } of CUTS) {
    capped(`${most} ${of} fit`, async (box, t) => assert.equal(await by(box, most, t), true));
    capped(`${most + 1} ${of} do not fit`, async (box, t) => assert.equal(await by(box, most + 1, t), false));
  }

  capped("a Retry-After of 61 s is not waited for", async (box, t) => {
    const server = await useMock(box, t, { fault: on("tools/call", (call) => call.send(429, "", { "retry-after": "61" })) });
    await box.run("call m:echo", { status: 3 });
    assert.equal(server.seen("tools/call").length, 1);
  });

  capped("of a log past 2 MiB, 1 to 2 MiB are kept", async (box, t) => {
    await logLines(box, 2 * KIB, t);
    const kept = box.filesUnder(join(box.stateFolder, "logs")).reduce((sum, file) => sum + fs.statSync(file).size, 0);
    assert.ok(kept > MIB - 2 * KIB && kept <= 2 * MIB, `${kept} bytes were kept`);
  });

  capped("a state_key of 31 characters is refused", async (box) => {
    box.configure({ gateway: { state_key: x(31) } });
    assert.match((await box.error("list", 2)).message, /at least 32/);
  });

  // The cap allows for the stacks of as many threads.
  capped("of 129 idle connections, 128 are kept", async (box, t) => {
    const held = [];
    const fault = on("tools/call", (call) => {
      if (held.push(call) === 129) held.forEach(answering({ content: [] }));
      return true;
    });
    await useMock(box, t, { fault, kind: "stateless", settings: UNGUARDED });
    const gateway = await startGateway(box);
    await Promise.all(many(129, () => callThrough(gateway, "m__echo", {})));
    const open = () => held.filter(({ socket }) => !socket.destroyed).length;
    await until("one to be closed", () => open() < 129);
    assert.equal(open(), 128);
  }, 4096 * MIB);
});
