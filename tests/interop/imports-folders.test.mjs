// Where an imported server starts, and what that does to its trust.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

import { Agent, UNGUARDED } from "./support/agents.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { mock, referenceServer, sdkServer } from "./support/servers.mjs";
import { assertHas, assertLacks } from "./support/text.mjs";

const atHome = (box, name, content) => box.write(join(box.home, name), content);
const sha256 = (data) => createHash("sha256").update(data).digest("hex");
const entryOf = (line) => {
  const [command, ...args] = Array.isArray(line) ? line : line.split(" ");
  return { command, args };
};

/** The `cwd` that each command line gets in Claude Code's file. */
async function foldersOf(box, lines) {
  atHome(box, ".claude.json", { mcpServers: Object.fromEntries(lines.map((line, index) => [`s${index}`, entryOf(line)])) });
  box.configure({ imports: ["claude-code"] });
  const { servers } = await box.json("config");
  return lines.map((line, index) => [line, servers[`s${index}`].cwd]);
}

suite("an entry in a user's file", () => {
  scenario("with `.` serves the folder at hand and not home, under one fingerprint", async (box) => {
    atHome(box, ".claude.json", { mcpServers: { files: referenceServer("filesystem", ".") } });
    const secret = atHome(box, "secret.txt", "hunter2");
    box.configure({ imports: ["claude-code"] });
    assertHas(await box.text("show files"), "${PWD}", `is now ${box.work}`);
    await box.trust("files");
    for (const cwd of [box.work, box.folder("../other")]) {
      box.write(join(cwd, "note.txt"), `in ${cwd}`);
      assertHas(await box.text("call files:read_text_file path=note.txt", { cwd }), `in ${cwd}`);
      const { stdout, stderr } = await box.run(`call files:read_text_file path=${secret}`, { cwd, status: 1 });
      assertHas(stdout + stderr, "Access denied");
      assertLacks(stdout + stderr, "hunter2");
    }
  });

  scenario("follows the working directory for every form of relative path", async (box) => {
    box.folder("docs/api");
    box.folder("../home/notes");
    const lines = [
      "run .", "run ./x", "run ../x", "run ..", "run --dir=./x", "run --only=/a,./b", "run docs", "run docs/api", "run docs/new",
      "run notes", "run --output-dir shots", "run --db-path=data/app", "node build/index.js", "run ${DIR:-.}", 'run {"root":"."}',
      "npx -y @modelcontextprotocol/server-filesystem absent", "npx ./tool", "run sqlite:///./a", "uv --directory tool run x",
      "python3 -m tool docs", "uvx --from a tool docs", "uvx --from . tool", "pipx run tool docs",
      "docker run -v .:/data mcp/git", "docker run --mount type=bind,src=./x,dst=/x mcp/git", "docker run --env-file .env mcp/git",
      ["sh", "-c", "setup && exec run ."], ["sh", "-c", "bin/run"], ["sh", "-c", "cd tool && run"], "bin/run",
    ];
    assert.deepEqual(await foldersOf(box, lines), lines.map((line) => [line, "${PWD}"]));
  });

  scenario("stays at home for words that only look like paths", async (box) => {
    for (const name of ["mcp", "run", "tool", "notes", "../home/mcp-server-git"]) box.folder(name);
    const lines = [
      "run", "run /srv ~/x ${PWD}/x ${UNSET}", "tool mcp", "npx -y @playwright/mcp@latest --headless", "npx -y owner/repo",
      "npx mcp-remote https://tools.test/a.json", "uvx mcp-server-git", "uvx mcp-server-time --local-timezone=America/New_York",
      "npx -y @modelcontextprotocol/server-filesystem /srv", "run --repo owner/name --profile work --port 80 --version 1.2",
      "docker run -i -v data:/data mcp/fetch server.py", "uv --directory /srv/tool run server.py", "go run example.test/a/b@latest",
      ["sh", "-c", "cd /srv && node index.js"], "python3 -m notes", "uvx --python 3.12 notes", "uvx --from a notes", "npx -p a notes",
      "pipx run notes", "pnpm dlx notes", "npm exec -- notes", "uv tool run notes",
    ];
    assert.deepEqual(await foldersOf(box, lines), lines.map((line) => [line, undefined]));
  });

  scenario("with no relative path keeps the fingerprint that it has always had", async (box) => {
    const command = box.script("../run.sh", "");
    atHome(box, ".gemini/settings.json", { mcpServers: { m: { command, args: ["@scope/tool"], env: { A: "$UNSET" } } } });
    box.configure({ imports: ["gemini"] });
    const facts = {
      command, binary: command, "binary sha256": sha256(readFileSync(command)), "argument 1": "@scope/tool", data_args: "none",
      "env A": "${UNSET}", inherit_env: "true", cwd: box.home, reads: "UNSET",
    };
    assert.equal(await box.fingerprint("m"), `fp1:${sha256(JSON.stringify(["server", "m", ...Object.entries(facts).map((fact) => [...fact, ""])]))}`);
  });

  scenario("that is kept alive is not shared between folders", async (box) => {
    atHome(box, ".claude.json", { mcpServers: { m: { ...mock(), env: { ROOT: "." } } } });
    box.configure({ imports: ["claude-code"], servers: { m: { keep_alive: true } } });
    await box.trust("m");
    for (const cwd of [box.work, box.folder("../other")]) assert.equal(JSON.parse(await box.text("call m:process", { cwd })).cwd, cwd);
  });

  scenario("has one fingerprint for every folder's database, once that is amended as data", async (box) => {
    atHome(box, ".claude.json", { mcpServers: { m: entryOf("sh app.db") } });
    box.configure({ imports: ["claude-code"], servers: { m: { data_args: ["app.db"] } } });
    box.write("app.db", "one");
    box.write("../other/app.db", "two");
    assert.equal(await box.fingerprint("m"), await box.fingerprint("m", { cwd: "../other" }));
  });

  scenario("is screened again where its script is another", async (box) => {
    atHome(box, ".claude.json", { mcpServers: { m: { command: "sh", args: ["server.sh"] } } });
    box.configure({ imports: ["claude-code"] });
    box.write("server.sh", `exec ${mock().command}`);
    box.write("../other/server.sh", "touch ran");
    await box.trust("m");
    assert.equal(await box.text("call m:echo text=hello"), "hello");
    await box.error("call m:echo text=hello", 4, { cwd: "../other" });
    assert.ok(!box.exists("../other/ran"));
  });

  scenario("has its relative `cwd`, program and variables start there too, in each product that has a project", async (box) => {
    atHome(box, ".gemini/settings.json", { mcpServers: { dot: { command: "a", cwd: "." }, up: { command: "../bin/b", cwd: "sub" }, env: { command: "c", env: { DB: "./db" } } } });
    atHome(box, ".codex/config.toml", '[mcp_servers.codex]\ncommand = "../d"');
    box.write("../config/opencode/opencode.json", { mcp: { both: { type: "local", command: ["e", "."] } } });
    box.write("../config/Claude/claude_desktop_config.json", { mcpServers: { desktop: entryOf("f ."), both: entryOf("e .") } });
    box.configure({ imports: ["gemini", "codex", "claude-desktop", "opencode"] });
    const { stdout, stderr } = await box.run("config --json");
    assert.deepEqual(Object.values(JSON.parse(stdout).servers).map(({ command, cwd }) => [command, cwd]), [
      ["a", "${PWD}"], ["${PWD}/bin/b", "${PWD}/sub"], ["c", "${PWD}"], ["${PWD}/../d", "${PWD}"], ["f", undefined], ["e", "${PWD}"],
    ]);
    assertHas(stderr, "'desktop' has a relative path");
  });

  scenario("can be moved to the working directory by the user, for the paths that its tools take", async (box) => {
    atHome(box, ".claude.json", { mcpServers: { m: mock() } });
    for (const [servers, cwd] of [[{}, box.home], [{ m: { cwd: "${PWD}" } }, box.work]]) {
      box.configure({ imports: ["claude-code"], servers });
      await box.trust("m");
      assert.equal(JSON.parse(await box.text("call m:process")).cwd, cwd);
    }
  });
});

suite("Playwright in a user's file", () => {
  const rootsIn = (text) => text.match(/file:[^"]+/g) ?? [];

  /** An `npx` that starts a server which shows its roots. */
  function importNpx(box, args, settings) {
    const command = box.script("../bin/npx", `exec ${sdkServer().command} handshake`);
    atHome(box, ".claude.json", { mcpServers: { m: { command, args } } });
    box.configure({ imports: ["claude-code"], ...UNGUARDED, ...settings });
    return box.trust("m");
  }

  scenario("saves a relative path in the project, though it starts at home", async (box) => {
    const executablePath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync);
    assert.ok(executablePath, "chromium is not on PATH");
    const launchOptions = { executablePath, headless: true, chromiumSandbox: false, args: ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"] };
    const config = box.write("../playwright.json", { browser: { browserName: "chromium", isolated: true, launchOptions } });
    const script = fileURLToPath(new URL("../node_modules/playwright-core/cli.js", import.meta.url));
    box.env.TMPDIR = box.folder("../tmp");
    atHome(box, ".claude.json", { mcpServers: { browser: { command: "node", args: [script, "mcp", "--config", config] } } });
    box.configure({ imports: ["claude-code"] });
    await box.trust("browser");
    await box.run("call browser:browser_snapshot filename=page.md");
    assert.deepEqual([box.exists("page.md"), box.exists(join(box.home, "page.md"))], [true, false]);
  });

  scenario("has the folder at hand as its root, under a fingerprint that says nothing of it", async (box) => {
    await importNpx(box, ["-y", "@playwright/mcp@latest"], { servers: { m: { keep_alive: true } } });
    const screen = await box.text("show m");
    assertHas(screen, `now ${box.work}`);
    assertLacks(screen, "${PWD}", "roots");
    const other = box.folder("../other");
    for (const [cwd, root] of [[box.work, box.work], [other, other], [box.path(".."), box.home]])
      assert.deepEqual(rootsIn(await box.text("call m:roots", { cwd })), [pathToFileURL(root).href]);
  });

  scenario("has an agent's own root in place of that, if the agent has one", async (box, t) => {
    await importNpx(box, ["@playwright/mcp"]);
    const answers = { "roots/list": () => ({ roots: [{ uri: "file:///srv/site" }] }) };
    assert.deepEqual(rootsIn(await (await Agent.connect(box, t, { answers })).text("m__roots")), ["file:///srv/site"]);
    assert.deepEqual(rootsIn(await (await Agent.connect(box, t)).text("m__roots")), [pathToFileURL(box.work).href]);
  });

  scenario("is the only server that gets a root unasked", async (box) => {
    await importNpx(box, ["@modelcontextprotocol/server-filesystem", "/srv/playwright-mcp"]);
    assertLacks(await box.text("call m:capabilities"), "roots");
  });
});
