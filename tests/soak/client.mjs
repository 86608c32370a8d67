// A client of the gateway, in either era. It judges nothing, and gives every message that came back.
import { Agent, request } from "node:http";

import { LAST_HANDSHAKE, STATELESS } from "../interop/support/servers.mjs";
import { PATIENCE_MS } from "../interop/support/wait.mjs";

const META = "io.modelcontextprotocol/";

function messagesIn(response, body) {
  if (response.headers["content-type"] !== "text/event-stream") return body ? [JSON.parse(body)] : [];
  return Array.from(body.matchAll(/^data: (.*)$/gm), ([, data]) => JSON.parse(data));
}

export class Client {
  #connections = new Agent({ keepAlive: true });
  #gateway;
  #headers;
  #info;
  #meta;
  #lastId = 0;

  constructor(gateway, name, isStateless) {
    this.#gateway = gateway;
    this.#info = { name, version: "1" };
    this.#headers = {
      ...gateway.headers,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      "mcp-protocol-version": isStateless ? STATELESS : LAST_HANDSHAKE,
    };
    if (!isStateless) return;
    this.#meta = {
      [`${META}protocolVersion`]: STATELESS,
      [`${META}clientCapabilities`]: {},
      [`${META}clientInfo`]: this.#info,
    };
  }

  /** Opens a session, if its era has them. With `listens`, it also holds the session's stream open. */
  async open({ listens } = {}) {
    if (this.#meta) return;
    const params = { protocolVersion: LAST_HANDSHAKE, capabilities: {}, clientInfo: this.#info };
    const { headers, messages } = await this.ask("initialize", params);
    if (!headers["mcp-session-id"]) throw new Error(`no session: ${JSON.stringify(messages)}`);
    this.#headers["mcp-session-id"] = headers["mcp-session-id"];
    await this.#exchange("POST", {}, { jsonrpc: "2.0", method: "notifications/initialized" });
    if (listens) this.#start("GET").on("error", () => {}).on("response", (stream) => stream.resume()).end();
  }

  /** Every client counts its ids from 1, so that they collide at the gateway. `signal` hangs up. */
  async ask(method, params = {}, signal = undefined) {
    const id = ++this.#lastId;
    const mirrored = this.#meta && { "mcp-method": method, ...(params.name && { "mcp-name": params.name }) };
    const message = { jsonrpc: "2.0", id, method, params: { ...params, _meta: { ...this.#meta, ...params._meta } } };
    return { id, ...(await this.#exchange("POST", mirrored, message, signal)) };
  }

  /** Unless it is `polite`, its session is left to time out. */
  async close({ polite = true } = {}) {
    if (polite && !this.#meta) await this.#exchange("DELETE");
    this.#connections.destroy();
  }

  #start(method, headers, signal) {
    const { port } = this.#gateway;
    const options = { method, headers: { ...this.#headers, ...headers }, agent: this.#connections, signal };
    return request({ host: "127.0.0.1", port, path: "/mcp", ...options });
  }

  async #exchange(method, headers, message, signal) {
    const outgoing = this.#start(method, headers, signal);
    const timer = setTimeout(() => outgoing.destroy(new Error(`no reply within ${PATIENCE_MS} ms`)), PATIENCE_MS);
    let body = "";
    const response = await new Promise((resolve, reject) => {
      outgoing.on("error", reject).end(JSON.stringify(message));
      outgoing.on("response", (incoming) => {
        incoming.setEncoding("utf8").on("data", (text) => (body += text));
        incoming.on("error", reject).on("end", () => resolve(incoming));
      });
    }).finally(() => clearTimeout(timer));
    return { headers: response.headers, messages: messagesIn(response, body) };
  }
}
