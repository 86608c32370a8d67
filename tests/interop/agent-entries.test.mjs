// `serve --print-config`: each agent's entry. ./dev agents runs four of the agents themselves.
import assert from "node:assert/strict";
import { dirname, join } from "node:path";

import toml from "@iarna/toml";

import { Agent } from "./support/agents.mjs";
import { scenario, suite, TENON } from "./support/sandbox.mjs";
import { mock, packageProgram, Recording } from "./support/servers.mjs";
import { assertHas, assertLacks } from "./support/text.mjs";

const URL = "http://127.0.0.1:8080/mcp";
const CODEX_WAITS = { required: true, startup_timeout_sec: 120, tool_timeout_sec: 3600 };

const bridged = (headers) => ({
  command: "npx",
  args: ["-y", "mcp-remote", URL, "--allow-http", "--header", "Authorization:${TENON_AUTHORIZATION}"],
  env: { TENON_AUTHORIZATION: headers.Authorization },
});

/** Where each product has its user's file and the entry in it, and what it takes for HTTP. */
const PRODUCTS = {
  "claude-code": { file: "~/.claude.json", http: (headers) => ({ type: "http", url: URL, headers }) },
  codex: {
    file: "~/.codex/config.toml",
    find: (root) => root.mcp_servers.tenon,
    http: (headers) => ({ url: URL, http_headers: headers, ...CODEX_WAITS }),
  },
  gemini: { file: "~/.gemini/settings.json", http: (headers) => ({ httpUrl: URL, headers }) },
  opencode: {
    file: "%/opencode/opencode.json",
    find: (root) => root.mcp.tenon,
    http: (headers) => ({ type: "remote", url: URL, headers, timeout: 600_000 }),
  },
  "claude-desktop": { file: "%/Claude/claude_desktop_config.json", http: bridged },
  cursor: { file: "~/.cursor/mcp.json", http: (headers) => ({ url: URL, headers }) },
  vscode: {
    file: "%/Code/User/mcp.json",
    find: (root) => root.servers.tenon,
    http: (headers) => ({ type: "http", url: URL, headers }),
  },
  windsurf: { file: "~/.codeium/windsurf/mcp_config.json", http: (headers) => ({ serverUrl: URL, headers }) },
  cline: {
    file: "~/.cline/data/settings/cline_mcp_settings.json",
    http: (headers) => ({ type: "streamableHttp", url: URL, headers, timeout: 3600 }),
  },
  roo: {
    file: "%/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json",
    http: (headers) => ({ type: "streamable-http", url: URL, headers, timeout: 3600 }),
  },
  zed: {
    file: "%/zed/settings.json",
    find: (root) => root.context_servers.tenon,
    http: (headers) => ({ url: URL, headers }),
  },
  mcporter: { file: "~/.mcporter/mcporter.json", http: (headers) => ({ baseUrl: URL, headers }) },
  "gaunt-sloth": {
    file: "~/.gsloth/.gsloth.config.json",
    http: (headers) => ({ transport: "http", url: URL, headers }),
  },
  aetheris: {
    file: "~/.aetheris/config.json",
    find: (root) => root.mcp.servers[0],
    http: (headers) => ({ name: "tenon", ...bridged(headers) }),
  },
  hotl: {
    file: "%/hotl/config.toml",
    find: (root) => root.mcp[0],
    http: (headers) => ({ name: "tenon", ...bridged(headers), env: Object.entries(bridged(headers).env) }),
  },
};

const print = (box, agent, flags = [], options = {}) => box.run(["serve", "--print-config", agent, ...flags], options);

function entryIn(text, agent) {
  const { file, find = (root) => root.mcpServers.tenon } = PRODUCTS[agent];
  return find(JSON.parse(file.endsWith(".toml") ? JSON.stringify(toml.parse(text)) : text));
}

const entryFor = async (box, agent, ...rest) => entryIn((await print(box, agent, ...rest)).stdout, agent);

const commandLine = ({ command, args = [] }) => [command, ...args].flat();

function install(box, agent, text) {
  box.write(PRODUCTS[agent].file.replace("~", box.home).replace("%", box.env.XDG_CONFIG_HOME), text);
}

suite("the entry for", () => {
  for (const [agent, { http }] of Object.entries(PRODUCTS)) {
    scenario(`${agent} has its form, and an import knows it for the gateway`, async (box) => {
      const headers = { Authorization: `Bearer ${await box.text("token add agent")}` };
      const onStdio = (await print(box, agent)).stdout;
      const onHttp = (await print(box, agent, ["--http", "0.0.0.0:8080", "--token", "agent"])).stdout;
      assert.deepEqual(commandLine(entryIn(onStdio, agent)), [TENON, "serve", "--agent", agent]);
      assert.deepEqual(entryIn(onHttp, agent), http(headers));

      box.configure({ imports: [agent] });
      for (const text of [onStdio, onHttp]) {
        install(box, agent, text);
        const { stdout, stderr } = await box.run("list --json");
        assert.deepEqual(JSON.parse(stdout).servers, []);
        assertHas(stdout + stderr, "it is Tenon's own gateway");
      }
    });
  }
});

suite("--print-config", () => {
  scenario("help, completion and the error for an unknown agent name them all", async (box) => {
    const agents = Object.keys(PRODUCTS);
    assertHas(await box.text("serve --help"), agents.join(", "));
    assertHas((await box.error("serve --print-config emacs", 2)).hint, agents.join(", "));
    for (const flag of ["--print-config", "--agent"]) {
      assertHas(await box.text(["__complete", "bash", `tenon serve ${flag} `]), ...agents);
    }
  });

  scenario("the command carries the flags, and starts nothing", async (box) => {
    const seen = new Recording(box);
    await box.use({ m: seen.of(mock()) }, { profiles: { p: {} } });
    const config = 'a "b\\ é.yaml';
    const file = box.write(config, box.read(box.userFile));
    const flags = ["--config", config, "--profile", "p", "--passthrough", "m", "--agent", "zed"];
    for (const agent of ["cursor", "codex", "opencode", "hotl"]) {
      assert.deepEqual(commandLine(await entryFor(box, agent, flags)), [TENON, "serve", ...flags.with(1, file)]);
    }
    assert.deepEqual([seen.starts, (await box.json("token list")).tokens], [0, []]);
  });

  scenario("an HTTP entry follows the gateway's address, and wrong flags are refused", async (box) => {
    assert.deepEqual(await entryFor(box, "cursor", ["--http", "8080", "--no-auth"]), { url: URL });
    for (const wrong of ["--http 0", "--http 1 --token nope", "--passthrough nope", "--agent emacs"]) {
      await box.error(`serve --print-config cursor ${wrong}`, 2);
    }
    box.configure({ gateway: { public_url: "https://tools.test/team/" } });
    assert.equal((await entryFor(box, "cursor", ["--http", "8080"])).url, "https://tools.test/team/mcp");
  });

  scenario("Claude Code also gets a command, whose token stays out of a log", async (box) => {
    box.script("bin/claude", 'printf "%s\\n" "$@"');
    const flags = ["--config", box.write("it's $HOME.yaml", {})];
    const { text, command, ...rest } = await box.json(["serve", "--print-config", "claude-code", ...flags]);
    assert.deepEqual(rest, { agent: "claude-code", file: ".mcp.json or ~/.claude.json" });
    const { stdout } = await box.spawn("/bin/sh", ["-c", command], { env: { PATH: box.path("bin") } }).ends(0);
    const words = stdout.trimEnd().split("\n");
    assert.deepEqual(JSON.parse(words.pop()), JSON.parse(text).mcpServers.tenon);
    assert.deepEqual(words, ["mcp", "add-json", "--scope", "user", "tenon"]);
    assertHas((await print(box, "claude-code", flags)).stderr, command);

    const token = await box.text("token show");
    assertLacks((await print(box, "claude-code", ["--http", "8080"])).stderr, token);
    const screen = await box.terminal("serve --print-config claude-code --http 8080").ends(0);
    assert.match(screen.stdout, new RegExp(`claude mcp add-json .*${token}`));
    assert.deepEqual(Object.keys(await box.json("serve --print-config codex")), ["agent", "file", "text"]);
  });

  for (const [agent, variable, usualFolder, file, before = ""] of [
    ["claude-code", "CLAUDE_CONFIG_DIR", "~", ".claude.json", ".mcp.json or "],
    ["codex", "CODEX_HOME", "~/.codex", "config.toml"],
    ["gemini", "GEMINI_CLI_HOME", "~", ".gemini/settings.json"],
    ["opencode", "XDG_CONFIG_HOME", "~/.config", "opencode/opencode.json"],
  ]) {
    scenario(`the file of ${agent} follows ${variable}`, async (box) => {
      for (const [value, folder] of [
        [box.path("moved"), box.path("moved")],
        [`${usualFolder.replace("~", box.home)}/`, usualFolder],
        ["", usualFolder],
      ]) {
        const options = { env: { [variable]: value } };
        const expected = `${before}${folder}/${file}`;
        assertHas((await print(box, agent, [], options)).stderr, `Add this to ${expected}:`);
        assert.equal(JSON.parse((await print(box, agent, ["--json"], options)).stdout).file, expected);
      }
    });
  }

  scenario("mcporter calls a tool through its entry", async (box) => {
    await box.use({ m: mock() });
    install(box, "mcporter", (await print(box, "mcporter")).stdout);
    const call = box.spawn(packageProgram("mcporter"), ["call", "tenon.m__echo", "text=hello"]);
    assertHas((await call.ends(0)).stdout, "hello");
  });
});

suite("the variables of an entry", () => {
  const NEEDED = ["ARGUMENT", "A_TOKEN", "FALLBACK", "FIRST", "HEADER", "IMPORTED", "LOGS", "PASSED", "PROFILED"];

  function configure(box) {
    install(box, "cursor", { mcpServers: { theirs: { command: "run", args: ["${env:IMPORTED}"] } } });
    box.configure({
      imports: ["cursor"],
      audit: { path: "${LOGS:-~}/audit.jsonl" },
      llm: { type: "openai", model: "m", api_key: "${ONLY_FOR_CHAT}" },
      profiles: { p: { servers: { local: { env: { P: "${PROFILED}" } } } }, q: { audit: { path: "${OTHER}" } } },
      servers: {
        local: {
          command: "run",
          args: ["${ARGUMENT}", "$${LITERAL}", "${HOME}", "${secret:s}", "${file:f}"],
          env: { T: "${A_TOKEN}", N: "${FIRST:-${FALLBACK}}" },
          pass_env: ["PASSED"],
        },
        remote: { url: "https://tools.test/mcp", headers: { Authorization: "Bearer ${HEADER}" } },
        off: { command: "run", args: ["${DISABLED}"], enabled: false },
      },
    });
  }

  scenario("are those that the config, its imports and Tenon need, by name", async (box) => {
    configure(box);
    const env = { A_TOKEN: "hunter2", https_proxy: "http://hunter2.test", UNRELATED_TOKEN: "hunter2" };
    const printed = (agent) => print(box, agent, ["--profile", "p"], { env });
    const folders = Object.keys(box.env).filter((name) => name.startsWith("XDG_"));
    const names = [...NEEDED, "TENON_VAULT_KEY", "https_proxy", ...folders];

    const references = { gemini: "${", aetheris: "${", cline: "${env:", roo: "${env:", cursor: "${env:" };
    for (const [agent, start] of Object.entries(references)) {
      const prefix = agent === "cline" ? "TENON_PASS_" : "";
      const expected = Object.fromEntries(names.map((name) => [prefix + name, `${start}${name}}`]));
      assert.deepEqual(entryIn((await printed(agent)).stdout, agent).env, expected);
    }

    const codex = await printed("codex");
    const { env_vars: listed, ...rest } = entryIn(codex.stdout, "codex");
    for (const name of [...names, "NO_PROXY", "SSL_CERT_FILE", "CLINE_DIR"]) assert.ok(listed.includes(name), name);
    assertLacks(codex.stdout, "hunter2", "UNRELATED", "LITERAL", "DISABLED", "ONLY_FOR_CHAT", "OTHER");
    assert.deepEqual(rest, { command: TENON, args: ["serve", "--profile", "p", "--agent", "codex"], ...CODEX_WAITS });
    assert.match(codex.stderr, /`inherit_env` \(theirs\)/);

    const desktop = await printed("claude-desktop");
    assert.match(desktop.stderr, /can't be told to pass on A_TOKEN, /);
    assertLacks(desktop.stdout + desktop.stderr, "hunter2");
    assert.equal(entryIn((await printed("claude-code")).stdout, "claude-code").env, undefined);
  });

  for (const [program, environmentFrom] of Object.entries({
    "extension, which expands references": (env, own) =>
      JSON.parse(JSON.stringify(env).replace(/\$\{env:(\w+)\}/g, (reference, name) => own[name] ?? reference)),
    "CLI, which lays them over its own unexpanded": (env, own) => ({ ...own, ...env }),
  })) {
    scenario(`arrive from Cline's ${program}`, async (box, context) => {
      const tools = [{ name: "${A_TOKEN}", inputSchema: { type: "object" } }];
      box.env.A_TOKEN = "hello";
      await box.use({ m: mock("--tools", JSON.stringify(tools)) });
      const { args, env } = await entryFor(box, "cline");
      const { PATH, HOME, LANG } = box.env;
      box.env = { PATH, HOME, LANG, ...environmentFrom(env, box.env) };
      const client = await Agent.connect(box, context, { args: args.slice(1) });
      assertHas(await client.text("m__hello"), "ran hello");
    });
  }

  for (const [agent, unset] of [["gemini", ""], ["cline", "${env:A_TOKEN}"]]) {
    scenario(`what ${agent} passes for an unset one does not hide .env`, async (box, context) => {
      box.write(join(dirname(box.userFile), ".env"), "A_TOKEN=hello\n");
      const tools = [{ name: "${A_TOKEN}", inputSchema: { type: "object" } }];
      await box.use({ m: mock("--tools", JSON.stringify(tools)) });
      box.env.A_TOKEN = unset;
      const client = await Agent.connect(box, context, { args: ["--agent", agent] });
      assertHas(await client.text("m__hello"), "ran hello");
    });
  }
});
