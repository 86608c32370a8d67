// An Agent Plugins bundle in the user's plugin folder.
import { symlinkSync } from "node:fs";
import { dirname, join } from "node:path";

import { MOCK_SERVER } from "./servers.mjs";
import { namesOf } from "./text.mjs";
import { until } from "./wait.mjs";

export const schemaOf = (file, version = "1.0.0") => `https://agent-plugins.org/schemas/${version}/${file}.schema.json`;

export const PLATFORM = `linux-${{ x64: "x86_64", arm64: "aarch64" }[process.arch]}`;

/** An entry for the mock server that every Bundle holds. */
export const stdio = (fields) => ({ type: "stdio", command: "./bin/server", ...fields });
export const remote = (url, fields) => ({ type: "streamable-http", url, ...fields });

export const skillText = (name, body = "Do it well.") =>
  `---\nname: ${name}\ndescription: About ${name}\n---\n${body}\n`;

export class Bundle {
  #box;

  /** Installs it, and replaces the user's file with one that enables it. */
  constructor(box, servers, name = "acme") {
    this.#box = box;
    this.name = name;
    this.root = join(box.env.XDG_DATA_HOME, "tenon/plugins", name);
    this.data = join(box.env.XDG_DATA_HOME, "tenon/plugin-data", name);
    this.manifest();
    box.script(this.path("bin/server"), `exec '${MOCK_SERVER}'`);
    if (servers) this.servers(servers);
    box.configure({ plugins: { [name]: true } });
  }

  path(name) {
    return join(this.root, name);
  }

  write(name, content) {
    return this.#box.write(this.path(name), content);
  }

  link(name, target) {
    this.#box.folder(dirname(this.path(name)));
    symlinkSync(target, this.path(name));
  }

  manifest(fields) {
    this.write("plugin.json", { $schema: schemaOf("plugin"), name: this.name, ...fields });
  }

  servers(mcpServers, fields) {
    this.write("mcp.json", { $schema: schemaOf("mcp"), mcpServers, ...fields });
  }

  skill(name, text = skillText(name)) {
    this.write(`skills/${name}/SKILL.md`, text);
  }

  /** Replaces the user's file with one that lays these settings over its servers, and trusts those. */
  async overlay(servers, settings) {
    this.#box.configure({ plugins: { [this.name]: { servers } }, ...settings });
    await this.#box.trust(...Object.keys(servers).map((server) => `${this.name}:${server}`));
  }

  /** The names in the server list, and the warnings as one text. */
  async roster() {
    const { servers, warnings } = await this.#box.json("list");
    return { names: namesOf(servers), warnings: warnings.join("\n") };
  }

  /** The status is left out of it, as it tells of the servers too. */
  async skills() {
    const listing = this.#box.start("--json prompts");
    await until("the list of prompts", () => listing.ended);
    return namesOf(JSON.parse(listing.stdout).prompts);
  }

  /** The `{cwd, env}` of one of its servers, which is trusted first. */
  async process(server) {
    await this.#box.trust(`${this.name}:${server}`);
    return JSON.parse(await this.#box.text(`call --raw ${this.name}:${server}:process`));
  }
}
