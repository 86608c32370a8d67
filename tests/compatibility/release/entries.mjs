// Servers of every kind that needs trust, in Tenon's files and in those of other products. None of them is ever started.
import { remote, schemaOf } from "../../interop/support/bundle.mjs";

const url = "https://mcp.invalid/mcp";
const command = "sample-server";

const USER_SERVERS = {
  plain: { command },
  arguments: { command, args: ["--api-key", "fake-key-123456", "~/notes.txt", "--db=${HOME}/notes.txt", 7], data_args: ["~/notes.txt"] },
  variables: { command, env: { LEVEL: "info", TOKEN: "fake-token-123456", FROM: "${SAMPLE}", OR: "${UNSET:-x}" }, pass_env: ["SAMPLE"] },
  placed: { command: "../../bin/sample-server", cwd: "~/project", inherit_env: true, roots: ["~/project"], env_file: "~/sample.env" },
  "größe": { command, args: ['"quoted"\t\u202e'], protocol: "2025-06-18", keep_alive: true, tools: { deny: ["x"] } },
};

const PROJECT_SERVERS = {
  "project-command": { command, args: ["--root", "."], env: { FROM: "${DOTENV}" } },
  "project-url": { url, transport: "sse", headers: { "X-Token": "fake-token-123456", "X-From": "${SAMPLE}" } },
  "project-oauth": { url, auth: { scheme: "oauth", client_id: "sample", scopes: ["read"] } },
};

/** A product's entries: a few commands and, where a project's file makes them need trust, URLs. `variable` is in its syntax. */
function entriesOf(prefix, variable, more = {}) {
  const entries = {
    command: { command, args: ["--from", variable], env: { FROM: variable, TOKEN: "fake-token-123456" } },
    relative: { command, args: ["./notes.txt", "."] },
    line: { command: `${command} --name "two words"`, cwd: "~/project" },
    url: { url, headers: { "X-From": variable } },
    http: { type: "http", url },
    ...more,
  };
  return Object.fromEntries(Object.entries(entries).map(([name, entry]) => [`${prefix}-${name}`, entry]));
}

/** The release lists a server once if two imports have it, so each gets its name into its arguments or URL. */
function distinct(entries) {
  const marked = (name, entry) => {
    if (entry.url) return { ...entry, url: `${entry.url}/${name}` };
    return Array.isArray(entry.command) ? { ...entry, command: [...entry.command, name] } : { ...entry, args: [...(entry.args ?? []), name] };
  };
  return Object.fromEntries(Object.entries(entries).map(([name, entry]) => [name, marked(name, entry)]));
}

const json = (key) => (entries) => ({ [key]: entries });

function toml(entries) {
  const table = (value) => `{ ${Object.entries(value).map(([key, text]) => `${key} = ${JSON.stringify(text)}`).join(", ")} }`;
  const line = ([key, value]) => `${key} = ${value.constructor === Object ? table(value) : JSON.stringify(value)}\n`;
  return Object.entries(entries).map(([name, entry]) => `[mcp_servers.${name}]\n${Object.entries(entry).map(line).join("")}`).join("\n");
}

const oauth = (settings) => ({ oauth: { type: "http", url, oauth: { clientId: "sample", ...settings } } });

/** Each product's user's file, project's file, form, variable, and entries that only it has. */
const PRODUCTS = {
  "claude-desktop": ["../config/Claude/claude_desktop_config.json", undefined, json("mcpServers"), "${SAMPLE}"],
  "claude-code": ["../home/.claude.json", ".mcp.json", json("mcpServers"), "${SAMPLE}", oauth({ callbackPort: 8123 })],
  cursor: ["../home/.cursor/mcp.json", ".cursor/mcp.json", json("mcpServers"), "${env:SAMPLE}", { folder: { command, args: ["${workspaceFolder}"] } }],
  vscode: ["../config/Code/User/mcp.json", ".vscode/mcp.json", json("servers"), "${env:SAMPLE}", { file: { command, envFile: "${userHome}/sample.env" } }],
  codex: ["../home/.codex/config.toml", ".codex/config.toml", toml, "${SAMPLE}", { passed: { command, env_vars: ["SAMPLE"] }, bearer: { url, bearer_token_env_var: "SAMPLE" } }],
  gemini: ["../home/.gemini/settings.json", ".gemini/settings.json", json("mcpServers"), "$SAMPLE", oauth({ enabled: true, scopes: ["read"] })],
  windsurf: ["../home/.codeium/windsurf/mcp_config.json", undefined, json("mcpServers"), "${env:SAMPLE}"],
  roo: [undefined, ".roo/mcp.json", json("mcpServers"), "${env:SAMPLE}"],
  zed: ["../config/zed/settings.json", ".zed/settings.json", json("context_servers"), "${SAMPLE}"],
  opencode: ["../config/opencode/opencode.json", "opencode.json", json("mcp"), "{env:SAMPLE}", { ...oauth(), list: { type: "local", command: [command, "-y"] } }],
  mcporter: ["../home/.mcporter/mcporter.json", "config/mcporter.json", json("mcpServers"), "${SAMPLE}", { oauth: { url, auth: "oauth" } }],
  "gaunt-sloth": ["../home/.gsloth/.gsloth.config.json", undefined, json("mcpServers"), "${SAMPLE}"],
  aetheris: ["../home/.aetheris/config.json", undefined, (servers) => ({ mcp: { servers } }), "${SAMPLE}"],
};

/** A model in a repository's file needs trust too. Its address is a variable, so that the fingerprint holds no port. */
export const ASK = "ask anything --config model.yaml";

export function writeEntries(box) {
  box.makeRepository();
  box.script("../bin/sample-server", "true");
  Object.assign(box.env, { PATH: `${box.path("../bin")}:${box.env.PATH}`, SAMPLE: "sample" });
  box.folder("../home/project");
  box.write("../home/notes.txt", "notes");
  box.write("../home/sample.env", "IN_FILE=1\n");
  box.write(".env", "DOTENV=from-the-project\n");
  box.write("tenon.yaml", { servers: PROJECT_SERVERS });
  box.write("model.yaml", { llm: { type: "openai", model: "some-model", base_url: "${MODEL_URL}", api_key: "${SAMPLE}", headers: { "X-Team": "a" } } });

  for (const [product, [userFile, projectFile, form, variable, more]] of Object.entries(PRODUCTS)) {
    if (userFile) box.write(userFile, form(distinct(entriesOf(product, variable, more))));
    if (projectFile) box.write(projectFile, form(distinct(entriesOf(`${product}-project`, variable, more))));
  }

  const bundle = "../data/tenon/plugins/bundle";
  box.write(`${bundle}/plugin.json`, { $schema: schemaOf("plugin"), name: "bundle" });
  box.script(`${bundle}/bin/server`, "true");
  const mcpServers = { local: { type: "stdio", command: "./bin/server", env: { DATA: "${PLUGIN_DATA}" } }, remote: remote(url) };
  box.write(`${bundle}/mcp.json`, { $schema: schemaOf("mcp"), mcpServers });

  box.configure({ servers: USER_SERVERS, imports: Object.keys(PRODUCTS), plugins: { bundle: true } });
}
