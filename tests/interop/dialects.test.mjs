// Other products' config files, and what each becomes. No entry here is started.
import assert from "node:assert/strict";

import { scenario, suite, TENON } from "./support/sandbox.mjs";
import { assertHas, assertLacks } from "./support/text.mjs";

const URL = "https://tools.test/mcp";
const FEW = { pass_env: ["USER", "LOGNAME", "SHELL", "TERM"] };
const ALL = { inherit_env: true };
const json = (value) => JSON.stringify(value, null, 2);

/** `file` lies in the project `p`, or with `~/` at home. `servers` and `top` are what `tenon config` must give. */
const CASES = {
  "claude-desktop": ({ home }) => ({
    file: `${home}/../config/Claude/claude_desktop_config.json`,
    text: json({
      theme: "dark",
      mcpServers: { "a:b": { command: "sh", args: ["-c", "X=$(id) ${X} $X ~"], env: { PORT: 8080, EMPTY: "" } } },
    }),
    servers: { "a-b": { command: "sh", args: ["-c", "X=$(id) $${X} $X ~"], env: { PORT: "8080", EMPTY: "" }, ...FEW } },
    notes: [/'args' has \$\{X\}.*stays as text/, /gets '-'/],
  }),
  "claude-code": ({ project }) => ({
    file: ".mcp.json",
    text: json({
      mcpServers: {
        run: { command: "./bin/run", args: ["${CLAUDE_PLUGIN_ROOT}", "${A:-b}", "$A", "${user_config.KEY}"], timeout: 5000, alwaysLoad: true },
        web: { type: "streamable-http", url: "${BASE}/mcp/", headersHelper: "print-headers", oauth: { clientId: "me", callbackPort: 8123, scopes: "a b" } },
      },
      stray: { url: URL },
    }),
    servers: {
      run: { command: `${project}/bin/run`, args: [project, "${A:-b}", "$A", "${input:KEY}"], cwd: project, ...ALL, call_timeout: 5, max_call_time: 5, always_list: ["*"] },
      web: { url: "${BASE}/mcp/", transport: "http", auth: { scheme: "oauth", client_id: "me", callback_port: 8123, callback_host: "localhost", scopes: "a b" } },
    },
    notes: [/'headersHelper' of 'web' is ignored/, /'stray' is not loaded/],
  }),
  cursor: ({ project, home }) => ({
    file: ".cursor/mcp.json",
    text: json({
      mcpServers: {
        run: { command: "run", args: ["${workspaceFolder}${/}x", "${userHome}", "${workspaceFolderBasename}"], envFile: ".env.local" },
        web: { url: URL, headers: { Authorization: "Bearer ${env:KEY}" }, auth: { CLIENT_ID: "me", scopes: ["a"] } },
      },
    }),
    servers: {
      run: { command: "run", args: [`${project}/x`, home, "prøjekt"], cwd: project, env_file: `${project}/.env.local`, ...ALL },
      web: { url: URL, headers: { Authorization: "Bearer ${KEY}" }, auth: { scheme: "oauth", client_id: "me", scopes: ["a"] } },
    },
  }),
  vscode: ({ project }) => ({
    file: ".vscode/mcp.json",
    text: `{"servers": {"run": {"command": "run", "args": ["/*", "\${input:the key}", "\${input:level}", "\${command:pick}",], // **/*.ts
      "sandboxEnabled": true, "dev": {"watch": "x"}}, "web": {"type": "sse", "url": "${URL}"},},
      "inputs": [{"id": "level", "type": "promptString", "default": "info"}]}`,
    servers: {
      run: { command: "run", args: ["/*", "${input:the_key}", "${input:level:-info}", "$${command:pick}"], cwd: project, ...ALL },
      web: { url: URL, transport: "sse" },
    },
    notes: [/command:pick/, /'sandboxEnabled'.*no sandbox/, /'dev' of 'run' is ignored/],
  }),
  codex: ({ project }) => ({
    file: ".codex/config.toml",
    text: `model = "some-model"
      [mcp_servers.zeta]
      command = "run"
      cwd = "sub"
      env_vars = ["A", { name = "B", source = "local" }]
      startup_timeout_ms = 9000
      startup_timeout_sec = 2.5
      tool_timeout_sec = 90
      enabled_tools = ["read", "write"]
      disabled_tools = ["write"]
      default_tools_approval_mode = "approve"
      [mcp_servers.zeta.env]
      PLAIN = "$HOME"
      [mcp_servers."a.b/c"]
      url = "${URL}"
      enabled = false
      bearer_token_env_var = "KEY"
      http_headers = { X-A = "a" }
      env_http_headers = { X-B = "B" }`,
    servers: {
      zeta: { command: "run", cwd: `${project}/sub`, env: { PLAIN: "$HOME" }, pass_env: ["A", "B", ...FEW.pass_env], connection_timeout: 2.5, call_timeout: 90, tools: { allow: ["read", "write"], deny: ["write"] } },
      "a.b/c": { enabled: false, url: URL, transport: "http", headers: { Authorization: "Bearer ${KEY}", "X-A": "a", "X-B": "${B}" } },
    },
    notes: [/'default_tools_approval_mode'/],
  }),
  gemini: ({ home }) => ({
    file: `${home}/.gemini/settings.json`,
    text: json({
      mcp: { allowed: ["web", "out"], excluded: ["out"] },
      mcpServers: {
        web: { httpUrl: URL, headers: { "X-A": "$A-${B} $1 ${process.env.C}" }, timeout: 1500, trust: true, includeTools: ["a"], excludeTools: ["b"], oauth: { enabled: true, redirectUri: "http://localhost:7777/cb", tokenUrl: URL } },
        out: { url: URL + 1 },
        unlisted: { url: URL + 2, oauth: { enabled: false } },
      },
    }),
    servers: {
      web: { url: URL, transport: "http", headers: { "X-A": "${A}-${B} $1 $${process.env.C}" }, auth: { scheme: "oauth", callback_host: "localhost", callback_port: 7777, callback_path: "/cb" }, call_timeout: 1.5, tools: { allow: ["a"], deny: ["b"] } },
      out: { enabled: false, url: URL + 1 },
      unlisted: { enabled: false, url: URL + 2, auth: "none" },
    },
    notes: [/process\.env\.C/, /'trust' of 'web' is ignored/, /'tokenUrl'/],
  }),
  windsurf: ({ home }) => ({
    file: `${home}/.codeium/windsurf/mcp_config.json`,
    text: json({ mcpServers: { web: { serverUrl: "https://tools.test/sse", headers: { "X-A": "${file:~/key}" }, disabledTools: ["b"], oauthClientId: "me" } } }),
    servers: { web: { url: "https://tools.test/sse", headers: { "X-A": `\${file:${home}/key}` }, auth: { scheme: "oauth", client_id: "me" }, tools: { deny: ["b"] } } },
  }),
  cline: ({ home }) => ({
    file: `${home}/.cline/data/settings/cline_mcp_settings.json`,
    text: json({ mcpServers: { "example.test/x": { url: URL, timeout: 1800, disabled: true, autoApprove: ["a"] }, b: { url: URL + 1, type: "streamableHttp", autoApprove: [] } } }),
    servers: { "example.test/x": { enabled: false, url: URL, transport: "sse", call_timeout: 1800 }, b: { url: URL + 1, transport: "http" } },
    notes: [/'autoApprove'/],
  }),
  roo: ({ project }) => ({
    file: ".roo/mcp.json",
    text: json({ mcpServers: { both: { command: "run", url: URL }, odd: { command: "run", disabledTools: "a, b" }, run: { command: "run", timeout: 30, alwaysAllow: ["a"] } } }),
    servers: { run: { command: "run", cwd: project, ...FEW, call_timeout: 30 } },
    notes: [/'both' is skipped: it has both/, /'odd' is skipped: 'disabledTools' must be a list/, /'alwaysAllow'/],
  }),
  zed: ({ home }) => ({
    file: `${home}/../config/zed/settings.json`,
    text: json({
      context_server_timeout: 45,
      context_servers: {
        old: { command: { path: "old", args: ["a"], env: { A: "1" } }, settings: {} },
        custom: { source: "custom", command: "custom", enabled: false },
        web: { url: URL, timeout: 5 },
        extension: { source: "extension", settings: { a: 1 } },
      },
    }),
    top: { call_timeout: 45 },
    servers: { old: { command: "old", args: ["a"], env: { A: "1" }, ...ALL }, custom: { enabled: false, command: "custom", ...ALL }, web: { url: URL, transport: "http", call_timeout: 5 } },
    notes: [/'settings' of 'extension'/, /'extension' is skipped: it belongs to an extension/],
  }),
  opencode: ({ project }) => ({
    file: "opencode.jsonc",
    text: json({
      formatter: { x: { command: ["format"] } },
      mcp: { run: { type: "local", command: ["run it", "{env:A}", "{a}"], environment: { A: "1" }, timeout: 7000 }, web: { type: "remote", url: URL, oauth: false } },
      tools: { "run_rm*": false, "*_drop": false, bash: false },
    }),
    servers: {
      run: { command: "run it", args: ["${A}", "{a}"], cwd: project, env: { A: "1" }, ...ALL, connection_timeout: 7, tools: { deny: ["rm*", "*_drop", "drop"] } },
      web: { url: URL, auth: "none", tools: { deny: ["*_drop", "drop"] } },
    },
  }),
  mcporter: ({ project }) => ({
    file: "config/mcporter.json",
    text: json({
      imports: ["cursor"],
      mcpServers: {
        run: { command: `npx tool --name "two words"`, env: { A: "$env:B", A_TOKEN: "${C:-}" }, lifecycle: { mode: "keep-alive", idleTimeoutMs: 2000 }, blockedTools: ["b"] },
        web: { baseUrl: URL, auth: "oauth", tokenCacheDir: "x" },
      },
    }),
    servers: {
      run: { command: "npx", args: ["tool", "--name", "two words"], cwd: `${project}/config`, env: { A: "${B}", A_TOKEN: "${C:-}" }, ...ALL, idle_timeout: 2, keep_alive: true, tools: { deny: ["b"] } },
      web: { url: URL, auth: "oauth" },
    },
    notes: [/'tokenCacheDir'/],
  }),
  "gaunt-sloth": ({ project }) => ({
    file: ".gsloth/.gsloth-settings/.gsloth.config.json",
    text: json({
      tls: { extraCaCerts: ["certs/dev.crt"], rejectUnauthorized: true },
      mcpServers: { jira: { url: URL, transport: "http", authProvider: "OAuth" }, other: { url: URL + 1 } },
      a2aAgents: { clock: { agentId: "time", agentUrl: URL } },
      allowedTools: ["mcp__jira__get*", "read_file", "a2a_agent_t*"],
    }),
    top: { tls: { verify: true, extra_ca_certs: [`${project}/certs/dev.crt`] } },
    servers: {
      jira: { url: URL, transport: "http", auth: "oauth", tools: { allow: ["get*"] } },
      other: { url: URL + 1, tools: { allow: [] } },
      clock: { source: "a2a", url: URL, tools: { allow: ["a2a_agent_t*"] }, agent_id: "time" },
    },
  }),
  aetheris: ({ project }) => ({
    file: "config.json",
    text: json({
      mcp: { enabled: false, connection_timeout: 2, override_builtins: true, servers: [{ name: "run", command: "run", env: { A: "${A}" } }, { command: "nameless" }] },
      safety: { audit_log_path: "calls.jsonl" },
    }),
    top: { enabled: false, override_builtins: true, connection_timeout: 2, audit: { path: `${project}/calls.jsonl` } },
    servers: { run: { command: "run", env: { A: "${A}" }, ...FEW } },
    notes: [/is skipped: the name of a server cannot be empty/],
  }),
  hotl: ({ home }) => ({
    file: `${home}/../config/hotl/config.toml`,
    text: `[[mcp]]\nname = "run"\ncommand = "run"\ndescription = "déjà"\ncwd = "/srv"\nenv = [["A", "1"], ["A", "2"]]`,
    servers: { run: { description: "déjà", command: "run", cwd: "/srv", env: { A: "2" }, ...ALL } },
  }),
};

function prepare(box, product) {
  const project = box.folder("../prøjekt");
  const sample = CASES[product]({ home: box.home, project });
  return { ...sample, file: box.path(sample.file.startsWith("/") ? sample.file : `${project}/${sample.file}`) };
}

suite("a file of", () => {
  for (const product of Object.keys(CASES)) {
    scenario(`${product} gives its servers, also with a BOM, CRLF and comments, and converts`, async (box) => {
      const { file, text, servers, top, notes = [] } = prepare(box, product);
      const comment = file.endsWith(".toml") ? "# naïve\n" : "// naïve\n/* more */";
      for (const saved of [text, `\uFEFF${(comment + text).replaceAll("\n", "\r\n")}`]) {
        box.write(file, saved);
        assert.deepEqual(await box.json(["config", "--config", file]), { ...top, servers });
      }
      const roster = await box.json(["list", "--config", file]);
      assert.deepEqual(new Set(roster.servers.map((one) => `${one.product} ${one.origin}`)), new Set([`${product} ${file}`]));
      assert.deepEqual(roster.servers.map(({ name }) => name.replace("a2a:", "")), Object.keys(servers));
      assert.equal(roster.warnings.length, notes.length, roster.warnings.join("\n"));
      notes.forEach((note, index) => assert.match(roster.warnings[index], new RegExp(`^${file}:\\d+:\\d+: .*${note.source}`)));

      const converted = box.write("converted.yaml", await box.text(["config", "--config", file]));
      assert.deepEqual(await box.json(["config", "--config", converted]), { ...top, servers });
      assert.deepEqual((await box.json(["list", "--config", converted])).warnings, []);
    });
  }
});

suite("a file that is not in its place", () => {
  const productOf = async (box, content) => (await box.json(["list", "--config", box.write("copy.json", content)])).servers[0].product;

  scenario("is told by its keys", async (box) => {
    for (const product of ["cursor", "vscode", "gemini", "windsurf", "cline", "roo", "zed", "opencode", "mcporter", "gaunt-sloth"]) {
      assert.equal(await productOf(box, prepare(box, product).text), product);
    }
    const run = { command: "run" };
    assert.equal(await productOf(box, { servers: { run } }), "");
    assert.equal(await productOf(box, { run }), "mcp-json");
    assert.equal(await productOf(box, { "mcp.servers": { run } }), "vscode");
    assert.equal(await productOf(box, { mcp: { servers: { run: { type: "local", command: ["run"] } } } }), "opencode");
  });

  scenario("has the unit of its time-outs shown", async (box) => {
    const file = box.write("copy.json", { mcpServers: { a: { command: "a", timeout: 60 }, b: { command: "b", timeout: 60000 } } });
    const { stdout, stderr } = await box.run(["config", "--json", "--config", file]);
    assert.deepEqual(Object.values(JSON.parse(stdout).servers).map((one) => one.call_timeout), [60, 60]);
    assertHas(stderr, "of 'a' is read as seconds", "of 'b' is read as milliseconds");
  });

  scenario("keeps a path that has a space in one piece", async (box) => {
    const command = box.script("my tools/run", "");
    const { servers } = await box.json(["config", "--config", box.write("copy.json", { mcpServers: { a: { command } } })]);
    assert.deepEqual(servers.a, { command, ...FEW });
  });
});

suite("a file that can't be read", () => {
  scenario("is refused with its line, and none of its text", async (box) => {
    const files = {
      "a.json": ['{"servers":\n[{"name": "a", "uri": "hunter2"}]}', /:2:1: .*not a list/],
      "b.json": ['{"mcpServers":\n["hunter2"]}', /:2:1: the servers must be a map/],
      "c.toml": ["[mcp_servers.a]\ncommand = hunter2", /:2:\d+: invalid TOML/],
    };
    for (const [name, [text, expected]] of Object.entries(files)) {
      const { message } = await box.error(["list", "--config", box.write(name, text)], 2);
      assert.match(message, expected);
      assertLacks(message, "hunter2");
    }
  });

  scenario("for its depth or size is refused under a memory cap", async (box) => {
    const bomb = Array.from({ length: 12 }, (_, level) => `l${level + 1}: &l${level + 1} [${Array(9).fill(`*l${level}`)}]`);
    const files = {
      "bomb.yaml": [["l0: &l0 [x]", ...bomb].join("\n"), /alias/],
      "deep.json": [`{"mcpServers": ${"[".repeat(1e6)}`, /nested more than/],
      "deep.toml": [`a = ${"[".repeat(1e6)}`, /nested value depth/],
      "keys.toml": [`${'a."=".'.repeat(5e5)}a = 1`, /nested more than/],
      "large.toml": [`#${"x".repeat(17 << 20)}`, /larger than/],
    };
    for (const [name, [text, expected]] of Object.entries(files)) {
      const child = box.spawn("prlimit", [`--data=${128 << 20}`, TENON, "list", "--config", box.write(name, text)]);
      assert.match((await child.ends(2)).stderr, expected);
    }
  });
});
