// Every command's flags, JSON members and exit statuses, and the keys of the config.
import assert from "node:assert/strict";

import { remote, schemaOf } from "../../interop/support/bundle.mjs";
import { calls, Model } from "../../interop/support/model.mjs";
import { useOAuth } from "../../interop/support/oauth.mjs";
import { Sandbox } from "../../interop/support/sandbox.mjs";
import { QUESTION } from "../../interop/support/screens.mjs";
import { mock, sdkServer } from "../../interop/support/servers.mjs";
import { until } from "../../interop/support/wait.mjs";
import { commandOf, keepFacts, RELEASE } from "./builds.mjs";

/** Members whose values are words that a script may test for. */
const KEYWORDS = /\.(trust|state|stage|severity|transport|outcome|event|product|kind|level)$/;

/** Members that hold what a server or the config said. */
const OPAQUE = /\.(inputSchema|outputSchema|input_schema|parameters|parametersJsonSchema|capabilities|_meta)$/;

const AGENTS = ["claude-code", "claude-desktop", "cursor", "vscode", "codex", "gemini"];

function shapeOf(value, path = "") {
  if (Array.isArray(value)) return value.length ? value.flatMap((item) => shapeOf(item, `${path}[]`)) : [`${path}: array`];
  if (value === null) return [`${path}: null`];
  if (typeof value !== "object" || OPAQUE.test(path)) return [`${path}: ${KEYWORDS.test(path) ? JSON.stringify(value) : typeof value}`];
  return Object.entries(value).flatMap(([name, member]) => shapeOf(member, `${path}.${name}`));
}

function keysOf(schema, definitions, path = "") {
  if (typeof schema !== "object") return [];
  const inner = (part, step = "") => keysOf(part, definitions, path + step);
  return [
    ...[schema.type ?? []].flat().map((type) => `config ${path || "."}: ${type}`),
    ...(schema.enum ?? []).map((value) => `config ${path}: ${JSON.stringify(value)}`),
    ...inner(definitions[schema.$ref?.split("/").at(-1)]),
    ...(schema.anyOf ?? []).flatMap((choice) => inner(choice)),
    ...Object.entries(schema.properties ?? {}).flatMap(([name, member]) => inner(member, `.${name}`)),
    ...inner(schema.additionalProperties, ".*"),
    ...inner(schema.items, "[]"),
  ];
}

/** The first column of a section of the help. */
const helpRows = (help, title) => (help.split(`\n${title}:\n`)[1]?.split("\n\n")[0].split("\n") ?? []).map((row) => row.trim().split(/ {2,}/)[0]);

const flagsIn = (help, command) =>
  helpRows(help, "Flags").flatMap((row) => {
    const [, names, value] = row.match(/^(-[\w-]+(?:, -[\w-]+)?)(.*)/);
    return names.split(", ").map((name) => `flag ${command} ${name}: ${value ? "takes a value" : "takes no value"}`);
  });

/** Runs commands, and collects the facts about them. */
class Recorder {
  facts = [];
  lines = [];

  constructor(box) {
    this.box = box;
  }

  /** Runs a line with --json, which must end with this status. `when` tells runs of one line apart. */
  async run(line, { when, ...options } = {}) {
    const value = await this.box.json(line, options);
    this.record(when ? `${line} (${when})` : line, options.status ?? 0, value);
    return value;
  }

  async each(lines, options) {
    for (const line of lines) await this.run(line, options);
  }

  record(line, status, value) {
    this.lines.push(line);
    this.facts.push(`tenon ${line}: status ${status}`, ...(value ? shapeOf(value) : []).map((fact) => `tenon ${line} ${fact}`));
  }
}

async function useServers(tenon, box) {
  await tenon.run("list", { when: "no servers" });
  const servers = { m: mock(), sdk: sdkServer("handshake"), dead: mock("--exit-at-start", "broken"), kept: { ...mock(), keep_alive: true } };
  await box.use(servers, { audit: { path: box.path("audit.jsonl") }, approvals: { deny: ["m:big"] } });
  await tenon.each(["list", "add new some-command", "show m", "test m", "status", "info m", "tools m", "search repeats", "completion bash"]);
  await tenon.each(["openai", "anthropic", "gemini"].map((provider) => `tools m --format ${provider}`));
  await tenon.each(["call m:echo text=a", "call m:echo text=a --for-model", "call m:stderr text=a", "logs m", "doctor"]);
  await tenon.each(["call m:fail text=a", "call m:error text=a"], { status: 1 });
  await tenon.each(["call m:missing", "show missing", "list --no-such-flag", "chat"], { status: 2 });
  await tenon.each(["test dead", "tools dead", "call m:crash", "doctor --connect"], { status: 3 });
  await tenon.run("call m:big", { status: 4 });
  await tenon.each(["audit", "audit --summary", "call kept:echo", "daemon status", "daemon stop"]);

  await tenon.each(["resources sdk", "prompts sdk", "read sdk note://first", "prompt sdk:trip country=a city=b"]);
  await tenon.run("complete sdk atlas://countries/{name} name");

  const waiting = box.start("--verbose call m:progress steps=6000 ms=10");
  await until("the call's start", () => box.read("audit.jsonl").includes("progress"));
  waiting.kill("SIGINT");
  await waiting.ends(130);
  tenon.record("call (interrupted)", 130);
}

async function useTrust(tenon, box) {
  box.configure({ servers: { m: mock() } });
  await tenon.run("config");
  await tenon.each(["call m:echo", "review"], { status: 4, when: "untrusted" });
  const terminal = box.terminal("review --json");
  await terminal.sees(QUESTION);
  terminal.type("y\n");
  const { stdout } = await terminal.ends(0);
  tenon.record("review", 0, JSON.parse(stdout.slice(stdout.search(/\{\s*"trusted"/))));
  box.configure({ servers: { m: mock("--noise") } });
  await tenon.each(["show m", "untrust m"], { when: "changed" });
}

async function useGateway(tenon, box) {
  box.configure({ profiles: { work: {} } });
  await tenon.each(["token add ci --profile work", "token show ci", "token list", "token revoke ci"]);
  await tenon.each(AGENTS.map((agent) => `serve --print-config ${agent}`));
  const gateway = box.start("serve --json --http 0 --panel");
  await gateway.sees(/"panel_url"[^]*\}\n/);
  gateway.kill("SIGTERM");
  tenon.record("serve --http 0 --panel", 0, JSON.parse((await gateway.ends(0)).stdout));
}

async function useCredentials(tenon, box, context) {
  await tenon.run("secret set key", { input: "fake-secret" });
  await tenon.each(["secret list", "secret remove key"]);
  await useOAuth(box, context);
  await tenon.each(["call m:echo", "test m"], { status: 5, when: "signed out" });
  await tenon.each(["login m", "logout m"]);
}

async function usePlugins(tenon, box) {
  box.write("bundle/plugin.json", { $schema: schemaOf("plugin"), name: "bundle", version: "1.0.0", description: "Has one server" });
  box.write("bundle/mcp.json", { $schema: schemaOf("mcp"), mcpServers: { docs: remote("https://docs.invalid/mcp") } });
  await tenon.each(["plugins new fresh --kind source", "plugins check ./bundle", "plugins install ./bundle", "plugins list"]);
  await tenon.each(["plugins show bundle", "plugins update bundle", "plugins remove bundle"]);
  await tenon.run("plugins check ./fresh", { status: 1 });
}

async function useModel(tenon, box, context) {
  const model = await Model.start(context, "openai", [calls(["m__echo", { text: "a" }]), "An answer"]);
  await box.use({ m: mock() }, { llm: model.llm });
  await tenon.run("ask anything");
}

keepFacts("commands.txt", async (build, context) => {
  const newBox = () => {
    const box = Object.assign(new Sandbox(), { program: commandOf(build) });
    context.after(() => box.dispose());
    return box;
  };
  const recorders = [];
  for (const use of [useServers, useTrust, useGateway, useCredentials, usePlugins, useModel]) {
    recorders.push(new Recorder(newBox()));
    await use(recorders.at(-1), recorders.at(-1).box, context);
  }

  const box = newBox();
  const help = await box.text("--help");
  const schema = await box.json("config --schema");
  const facts = [...recorders.flatMap((each) => each.facts), ...flagsIn(help, "tenon"), ...keysOf(schema, schema.$defs)];
  const lines = recorders.flatMap((each) => each.lines);
  for (const command of helpRows(help, "Commands").map((row) => row.match(/^[a-z]+( [a-z]+)?/)[0])) {
    facts.push(`command ${command}: listed`, ...flagsIn(await box.text(`${command} --help`), command));
    if (build === RELEASE) assert.ok(lines.some((line) => `${line} `.startsWith(`${command} `)), `Nothing here runs "${command}"`);
  }
  return facts;
});
