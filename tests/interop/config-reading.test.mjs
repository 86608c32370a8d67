// Where products keep their files, and the forms in which they and people write them.
import assert from "node:assert/strict";
import { join } from "node:path";

import { useMock } from "./support/remote.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { mock } from "./support/servers.mjs";
import { assertHas, namesOf } from "./support/text.mjs";

const URL = "https://tools.test/mcp";
const atHome = (box, name, content) => box.write(join(box.home, name), content);
const serversIn = async (box, name, content) => (await box.json(["config", "--config", box.write(name, content)])).servers;

suite("a product's variable", () => {
  const json = (name) => ({ mcpServers: { [name]: { url: `${URL}/${name}` } } });
  const toml = (name) => `[mcp_servers.${name}]\nurl = "${URL}/${name}"`;
  const open = (name) => ({ mcp: { [name]: { type: "remote", url: `${URL}/${name}` } } });
  const cline = ".cline/data/settings/cline_mcp_settings.json";
  // The product, its variable, the value and the file below a new folder, the usual file, their format, and what is listed.
  const rows = [
    ["claude-code", "CLAUDE_CONFIG_DIR", "", ".claude.json", ".claude.json", json],
    ["gemini", "GEMINI_CLI_HOME", "", ".gemini/settings.json", ".gemini/settings.json", json],
    ["codex", "CODEX_HOME", "", "config.toml", ".codex/config.toml", toml],
    ["cline", "CLINE_DIR", "", "data/settings/cline_mcp_settings.json", cline, json],
    ["cline", "CLINE_DATA_DIR", "", "settings/cline_mcp_settings.json", cline, json],
    ["cline", "CLINE_MCP_SETTINGS_PATH", "a.json", "a.json", cline, json],
    ["mcporter", "MCPORTER_CONFIG", "a.json", "a.json", ".mcporter/mcporter.json", json],
    ["opencode", "OPENCODE_CONFIG", "a.json", "a.json", "../config/opencode/config.json", open, ["moved", "usual"]],
    ["opencode", "OPENCODE_CONFIG_DIR", "", "opencode.json", "../config/opencode/opencode.json", open, ["moved", "usual"]],
  ];
  for (const [product, variable, value, moved, usual, content, expected = ["moved"]] of rows) {
    scenario(`${variable} says where the user's file is`, async (box) => {
      box.write(join("../new", moved), content("moved"));
      atHome(box, usual, content("usual"));
      box.configure({ imports: [product] });
      const { servers } = await box.json("list", { env: { [variable]: box.path(join("../new", value)) } });
      assert.deepEqual(servers.map(({ name, trust }) => [name, trust]), expected.map((name) => [name, "trusted"]));
      assert.deepEqual(namesOf((await box.json("list", { env: { [variable]: "" } })).servers), ["usual"]);
    });
  }

  scenario("moves its rules too", async (box) => {
    Object.assign(box.env, { CLAUDE_CONFIG_DIR: box.path("../claude"), GEMINI_CLI_HOME: box.path("../gemini") });
    box.write("../claude/.claude.json", json("a"));
    box.write("../claude/settings.json", { permissions: { deny: ["mcp__a__rm"] } });
    box.write("../gemini/.gemini/settings.json", json("b"));
    box.write("../gemini/.gemini/mcp-server-enablement.json", { b: { enabled: false } });
    box.configure({ imports: ["claude-code", "gemini"] });
    const { a, b } = (await box.json("config")).servers;
    assert.deepEqual([a.tools, b.enabled], [{ deny: ["rm"] }, false]);
  });
});

suite("a variable that is not set", () => {
  const rows = [
    ["gemini", ".gemini/settings.json", "$NONE", "", "${NONE}"],
    ["claude-code", ".claude.json", "${NONE}", "${NONE}", "${NONE}"],
    ["cursor", ".cursor/mcp.json", "${env:NONE}", "", ""],
    ["windsurf", ".codeium/windsurf/mcp_config.json", "${env:NONE}", "", ""],
    ["vscode", "../config/Code/User/mcp.json", "${env:NONE}", "", "", "servers"],
  ];
  for (const [product, file, written, inEnv, inArgument, key = "mcpServers"] of rows) {
    scenario(`becomes what ${product} makes of it`, async (box) => {
      const command = box.script("../run.sh", `ARGUMENT="$1" exec ${mock().command}`);
      atHome(box, file, { [key]: { m: { command, args: [`<${written}>`], env: { A: `<${written}>` } } } });
      box.configure({ imports: [product] });
      assertHas(await box.text("show m"), "${NONE} is not set");
      await box.trust("m");
      assert.partialDeepStrictEqual(JSON.parse(await box.text("call m:process")).env, { A: `<${inEnv}>`, ARGUMENT: `<${inArgument}>` });
    });
  }

  scenario("is a warning of the doctor's, since a URL has no screen to name it", async (box) => {
    atHome(box, ".claude.json", { mcpServers: { m: { type: "http", url: URL, headers: { Authorization: "Bearer ${NONE}" } } } });
    box.configure({ imports: ["claude-code"] });
    const { findings } = await box.json("doctor");
    assert.deepEqual(findings.map(({ severity, subject, message }) => [severity, subject, message.startsWith("${NONE} is not set")]), [["warning", "m", true]]);
  });

  scenario("leaves out a header of Codex's, but is an error as its bearer token or as a host", async (box, context) => {
    const server = await useMock(box, context);
    const entry = (name, line) => `[mcp_servers.${name}]\nurl = "${server.url}"\n${line}\n`;
    atHome(box, ".codex/config.toml", entry("m", 'env_http_headers = { X-A = "NONE", X-B = "SET" }') + entry("bearer", 'bearer_token_env_var = "NONE"'));
    box.write("../config/opencode/opencode.json", { mcp: { host: { type: "remote", url: "http://{env:NONE}/mcp" } } });
    box.configure({ imports: ["codex", "opencode"] });
    await box.run("call m:echo text=hello", { env: { SET: "b" } });
    const { headers } = server.exchanges.at(-1);
    assert.deepEqual([headers["x-a"], headers["x-b"]], [undefined, "b"]);
    for (const name of ["bearer", "host"]) assertHas((await box.error(`call ${name}:echo`, 2)).message, "${NONE} is not set");
  });
});

suite("another product's entry", () => {
  scenario("may nest its transport, as Cline's CLI does", async (box) => {
    const file = atHome(box, ".cline/data/settings/cline_mcp_settings.json", {
      mcpServers: {
        web: { transport: { type: "streamableHttp", url: URL, headers: { A: "1" } }, timeout: 9, metadata: { a: 1 }, oauth: { tokens: {} }, oauthClient: { clientId: "me" } },
        run: { transport: { type: "stdio", command: "run", args: ["a"], env: { A: "1" }, cwd: "/srv" }, disabled: true },
      },
    });
    assert.partialDeepStrictEqual((await box.json(["config", "--config", file])).servers, {
      web: { url: URL, transport: "http", headers: { A: "1" }, call_timeout: 9, auth: { client_id: "me" } },
      run: { command: "run", args: ["a"], env: { A: "1" }, cwd: "/srv", enabled: false },
    });
    assert.deepEqual((await box.json(["list", "--config", file])).warnings, []);
  });

  scenario("may use VS Code's other names for the workspace", async (box) => {
    const { m } = await serversIn(box, ".vscode/mcp.json", { servers: { m: { command: "run", args: ["${workspaceRoot}/a", "${cwd}"] } } });
    assert.deepEqual(m.args, [box.path("a"), box.work]);
  });

  scenario("is read wherever its meaning is clear", async (box) => {
    const servers = await serversIn(box, "copy.json", {
      mcpServers: [
        { name: "a", type: "stdio", command: "a", url: URL, env: ["A=1=2", { name: "B", value: "2" }] },
        { name: "b", type: "Streamable HTTP ", command: "b", url: URL, disabled: 1, excludeTools: "rm" },
        { name: "c", command: "c", url: "" },
      ],
    });
    assert.partialDeepStrictEqual(servers, { a: { command: "a", env: { A: "1=2", B: "2" } }, b: { url: URL, enabled: false, tools: { deny: ["rm"] } }, c: { command: "c" } });
    assert.deepEqual([servers.a.url, servers.b.command], [undefined, undefined]);
  });

  scenario("survives a repeated key and a cut string, as in JavaScript", async (box) => {
    const text = String.raw`{"history": ["\ud83d", "\ude00 \\ud83d"], "mcpServers": {"a": {"command": "old"}, "a": {"command": "new\ud83d\ude00"}}}`;
    assert.equal((await serversIn(box, join(box.home, ".claude.json"), text)).a.command, "new😀");
    assertHas((await box.error(["list", "--config", box.write("own.json", '{"servers": {}, "servers": {}}')], 2)).message, "given twice");
  });
});

suite("Tenon's own file", () => {
  scenario("takes JSON's surrogate pairs between double quotes, and nowhere else", async (box) => {
    const pair = String.raw`\ud83d\ude00`;
    const argsIn = async (text) => (await serversIn(box, "a.yaml", text)).a.args;
    assert.deepEqual(await argsIn(`// JSON\n{"servers": {"a": {"command": "a", "args": ["${pair}"]}}}`), ["😀"]);
    assert.deepEqual(await argsIn(`servers:\n  a:\n    command: a\n    args: ["${pair}${pair}", '${pair}', ${pair}, '"${pair}"', "\\\\ud83d"]`), ["😀😀", pair, pair, `"${pair}"`, "\\ud83d"]);
    assertHas((await box.error(["list", "--config", box.write("a.yaml", String.raw`a: "\ud83d"`)], 2)).hint, "half of a surrogate pair");
  });

  scenario("takes units of time, grouped digits, and one word for a list", async (box) => {
    const text = "servers: {a: {command: a, args: serve, call_timeout: 5m, connection_timeout: 500 ms, idle_timeout: 1.5h, keep_alive: 1, tools: {deny: rm}, sanitize: {max_bytes: 10_000}}}";
    assert.deepEqual((await serversIn(box, "a.yaml", text)).a, {
      command: "a", args: ["serve"], call_timeout: 300, connection_timeout: 0.5, idle_timeout: 5400, keep_alive: true, tools: { deny: ["rm"] }, sanitize: { max_bytes: 10000 },
    });
    for (const unclear of ["args: a b", "tools: {deny: 'a,b'}", "tools: {deny: all}", "pass_env: true", "call_timeout: 5 parsecs"])
      await box.error(["list", "--config", box.write("a.yaml", `servers: {a: {command: a, ${unclear}}}`)], 2);
  });
});
