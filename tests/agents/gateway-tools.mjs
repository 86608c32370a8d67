// The gateway's tools, as a model reaches them in one agent and one mode.

export class GatewayTools {
  #model;
  #prefix;
  #mode;

  constructor(model, prefix, mode) {
    this.#model = model;
    this.#prefix = prefix;
    this.#mode = mode;
  }

  /** The whole names that a request shows, with a definition or in Claude Code's list of deferred tools. */
  namesIn(turn) {
    const names = [...turn.tools.map(({ name }) => name), ...turn.text.split("\n")];
    return [...new Set(names.filter((name) => name.startsWith(this.#prefix) && !name.includes(" ")))];
  }

  /** Calls a tool that the gateway lists, by its name there. */
  async callListed(name, input) {
    const whole = this.#prefix + name;
    const has = (wanted) => this.#model.turn.tools.some((tool) => tool.name === wanted);
    if (!has(whole) && has("ToolSearch")) await this.#model.call("ToolSearch", { query: `select:${whole}` });
    return this.#model.call(whole, input);
  }

  /** The answer of one of search mode's own tools, out of whatever the agent has put around it. */
  async json(name, input) {
    const text = await this.callListed(name, input);
    return JSON.parse(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));
  }

  /** The names of the tools of one server, as the model finds them. */
  async namesOf(server) {
    const names =
      this.#mode === "search"
        ? (await this.json("search_tools", { query: server, limit: 20 })).tools.map(({ name }) => name)
        : this.namesIn(this.#model.turn).map((name) => name.slice(this.#prefix.length));
    return names.filter((name) => name.startsWith(`${server}_`));
  }

  /** Calls a tool that only reads. */
  read(name, input = {}) {
    return this.#call("call_read_only_tool", name, input);
  }

  /** Calls a tool that may change something. */
  act(name, input = {}) {
    return this.#call("call_tool", name, input);
  }

  #call(through, name, input) {
    return this.#mode === "search" ? this.callListed(through, { name, arguments: input }) : this.callListed(name, input);
  }
}
