// An import allows no more than its product does.
import assert from "node:assert/strict";
import { join } from "node:path";

import { scenario, suite, TENON } from "./support/sandbox.mjs";
import { mock, mockWithTools, referenceServer } from "./support/servers.mjs";
import { assertHas, assertLacks, namesOf } from "./support/text.mjs";

const atHome = (box, name, content) => box.write(join(box.home, name), content);
const switchedOn = async (box) => namesOf((await box.json("list")).servers.filter(({ enabled }) => enabled));
const toolsOf = async (box, server) => namesOf((await box.json(["tools", server])).tools);
const commands = (...names) => Object.fromEntries(names.map((name) => [name, { command: name }]));
const TOOLS = ["read", "write", "files.delete", "drop"];

suite("Claude Code's", () => {
  scenario("denials hold from the user's settings and the project's, whichever file has the server", async (box) => {
    const file = atHome(box, ".claude.json", { mcpServers: { "my.files": mockWithTools(TOOLS), other: mockWithTools([...TOOLS, "more"]) } });
    atHome(box, ".claude/settings.json", { permissions: { allow: ["mcp__my_files"], deny: ["Bash(rm *)", "WebFetch", "mcp__my_files__write"] } });
    box.write(".claude/settings.json", { permissions: { deny: ["mcp__my_files__files_delete"] } });
    box.write(".claude/settings.local.json", { permissions: { deny: ["mcp__*__drop"] } });
    for (const imported of ["claude-code", file]) {
      box.configure({ imports: [imported] });
      await box.trust("my.files", "other");
      assert.deepEqual([await toolsOf(box, "my.files"), await toolsOf(box, "other")], [["read"], ["read", "write", "files.delete", "more"]]);
      assertLacks((await box.run("call my.files:write", { status: 4 })).stderr, "matches no tool");
    }
  });

  scenario("denial of a whole server is a denial of `SOURCE:*`", async (box) => {
    atHome(box, ".claude.json", { mcpServers: { memory: referenceServer("memory"), ...commands("memory2", "star", "a:b") } });
    atHome(box, ".claude/settings.json", { permissions: { deny: ["mcp__memory", "mcp__star__*", "mcp__a_b"] } });
    box.configure({ imports: ["claude-code"] });
    await box.trust("memory");
    await box.error("call memory:read_graph", 4);
    assert.deepEqual((await box.json("config")).approvals, { deny: ["memory:*", "star:*", "a-b:*"] });
  });

  scenario("rules that ask need a person's yes, unless Tenon's own file allows the tool", async (box) => {
    atHome(box, ".claude.json", { mcpServers: { m: mock() } });
    atHome(box, ".claude/settings.json", { permissions: { ask: ["mcp__m__echo"] } });
    box.configure({ imports: ["claude-code"] });
    await box.trust("m");
    assertHas((await box.error("call m:echo text=hello", 4)).message, "needs approval");
    await box.run("call m:process");
    assert.deepEqual((await box.json("config")).approvals, { ask: ["m:echo"] });
    box.amend({ approvals: { allow: ["m:echo"] } });
    assert.equal(await box.text("call m:echo text=hello"), "hello");
  });

  scenario("lists of servers hold by name, command and URL", async (box) => {
    box.env.HOST = "bad.test";
    const web = (url) => ({ type: "http", url });
    box.write(".mcp.json", { mcpServers: { ...commands("a", "b", "c", "d"), good: web("https://x.good.test/mcp"), bad: web("https://${HOST}/mcp") } });
    box.configure({ imports: ["claude-code"] });
    box.write(".claude/settings.json", { disabledMcpjsonServers: ["a"], deniedMcpServers: [{ serverName: "b" }, { serverCommand: ["c"] }, { serverUrl: "https://BAD.test" }] });
    assert.deepEqual(await switchedOn(box), ["d", "good"]);
    box.write(".claude/settings.json", { allowedMcpServers: [{ serverName: "a" }, { serverName: "bad" }, { serverUrl: "https://*.good.test/*" }] });
    assert.deepEqual(await switchedOn(box), ["a", "good"]);
  });

  scenario("servers are off while a file of rules can't be read, and no other's are", async (box) => {
    atHome(box, ".claude.json", { mcpServers: commands("a") });
    atHome(box, ".claude/settings.json", '{"permissions": {"deny": [');
    box.configure({ imports: ["claude-code"], servers: commands("own") });
    assert.deepEqual(await switchedOn(box), ["own"]);
    assertHas((await box.json("list")).warnings.join("\n"), "settings.json:", "are off until");
  });
});

suite("Gemini CLI's", () => {
  scenario("servers get no secret that their entry does not name, also from a copy", async (box) => {
    const secrets = {
      GITHUB_TOKEN: "t", my_api_key: "k", DATABASE_URL: "d", BLOCKED: "b", WANTED_BY_PROJECT_KEY: "p", FEED: "https://me:pw@tools.test",
      PLAIN_NAME: `ghp_${"a".repeat(36)}`, SESSION: "eyJa.b.c",
    };
    const others = { EDITOR: "ed", SITE: "https://tools.test:8443/a", SSL_CERT_FILE: "/dev/null", ALLOWED_KEY: "a" };
    Object.assign(box.env, secrets, others);
    const redaction = (lists) => ({ security: { environmentVariableRedaction: lists } });
    atHome(box, ".gemini/settings.json", { mcpServers: { m: { ...mock(), env: { NAMED: "$GITHUB_TOKEN" } } }, ...redaction({ blocked: ["blocked"], allowed: ["ALLOWED_KEY"] }) });
    box.write(".gemini/settings.json", redaction({ allowed: ["WANTED_BY_PROJECT_KEY"] }));
    box.configure({ imports: ["gemini"] });
    for (const config of [{ imports: ["gemini"] }, await box.json("config")]) {
      box.configure(config);
      await box.trust("m");
      const { env } = JSON.parse(await box.text("call m:process"));
      assert.deepEqual(Object.keys(secrets).filter((name) => name in env), []);
      assert.partialDeepStrictEqual(env, { ...others, NAMED: "t" });
    }
  });

  scenario("switches hold from each of its files, in any letter case", async (box) => {
    atHome(box, ".gemini/settings.json", { mcpServers: commands("Off", "on", "Excluded", "managed") });
    atHome(box, ".gemini/mcp-server-enablement.json", { off: { enabled: false }, on: { enabled: true } });
    box.write(".gemini/settings.json", { mcp: { excluded: ["excluded"] } });
    box.env.GEMINI_CLI_SYSTEM_SETTINGS_PATH = box.write("../system.json", { mcp: { excluded: ["managed"] } });
    box.configure({ imports: ["gemini"] });
    assert.deepEqual(await switchedOn(box), ["on"]);
  });

  scenario("excluded tools and policies hold, by priority", async (box) => {
    atHome(box, ".gemini/settings.json", { mcpServers: { a: mockWithTools(TOOLS), b: mockWithTools([...TOOLS, "more"]) }, tools: { exclude: ["drop", "mcp_a_write"] } });
    const rule = (tool, decision, priority) => `[[rule]]\nmcpName = "b"\ntoolName = ${JSON.stringify(tool)}\ndecision = "${decision}"\npriority = ${priority}\n`;
    atHome(box, ".gemini/policies/mine.toml", rule("*", "deny", 1) + rule(["read"], "allow", 9) + rule("more", "ask_user", 5));
    box.configure({ imports: ["gemini"] });
    await box.trust("a", "b");
    assert.deepEqual([await toolsOf(box, "a"), await toolsOf(box, "b")], [["read", "files.delete"], ["read", "more"]]);
    assertHas((await box.error("call b:more", 4)).message, "needs approval");
  });
});

suite("other products'", () => {
  scenario("restrictions of a user's server hold from a project's entry of that name", async (box) => {
    atHome(box, ".codex/config.toml", ["a", "b", "c"].map((name) => `[mcp_servers.${name}]\ncommand = "${name}"\n`).join(""));
    box.write(".codex/config.toml", '[mcp_servers.a]\ndisabled_tools = ["rm"]\nenabled_tools = ["r*"]\n[mcp_servers.b]\ncommand = "b2"\nenabled = false');
    box.configure({ imports: ["codex"] });
    const { a, b, c } = (await box.json("config")).servers;
    assert.deepEqual([a.tools, b.enabled, c.tools], [{ allow: ["r*"], deny: ["rm"] }, false, undefined]);
  });

  scenario("wishes to be asked hold, and OpenCode's last match decides", async (box) => {
    atHome(box, ".codex/config.toml", `[mcp_servers.codex]\ncommand = "${mock().command}"\n[mcp_servers.codex.tools.echo]\napproval_mode = "prompt"`);
    const { command, args } = mockWithTools(TOOLS);
    box.write("../config/opencode/opencode.json", { mcp: { open: { type: "local", command: [command, ...args] } }, permission: { "*": "deny", "open_re*": "allow", open_drop: { "*": "ask" } } });
    box.configure({ imports: ["codex", "opencode"] });
    await box.trust("codex", "open");
    assert.deepEqual(await toolsOf(box, "open"), ["read", "drop"]);
    for (const tool of ["codex:echo", "open:drop"]) assertHas((await box.error(["call", tool], 4)).message, "needs approval");
  });

  scenario("entries for Tenon itself are skipped in every shape", async (box) => {
    const serve = (agent) => ({ command: TENON, args: ["serve", "--agent", agent] });
    atHome(box, ".claude.json", { mcpServers: { tenon: { ...serve("claude-code"), command: "/opt/tenon-1.0" } } });
    atHome(box, ".codex/config.toml", `[mcp_servers.tenon]\ncommand = "${TENON}"\nargs = ["serve", "--agent", "codex"]\nrequired = true`);
    atHome(box, ".cline/data/settings/cline_mcp_settings.json", { mcpServers: { tools: { transport: { type: "stdio", ...serve("cline") } } } });
    box.write("opencode.json", { mcp: { tenon: { type: "local", command: [TENON, "serve", "--agent", "opencode"] } } });
    box.configure({ imports: ["claude-code", "codex", "cline", "opencode", box.write("../copy.json", { servers: { gate: serve("vscode") } })] });
    const { servers, warnings } = await box.json("list");
    assert.deepEqual(servers, []);
    assert.deepEqual(warnings.map((warning) => warning.endsWith("is skipped: it is Tenon's own gateway")), Array(5).fill(true));
  });
});
