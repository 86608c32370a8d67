// A client of the gateway, in either era. It checks nothing, and gives every message that came back.
import { LAST_HANDSHAKE, STATELESS } from "../interop/support/servers.mjs";
import { Connection, headerIn } from "./connection.mjs";

const META = "io.modelcontextprotocol/";

const headerLine = (name, value) => (value ? `${name}: ${value}\r\n` : "");

function messagesIn({ head, body }) {
  if (headerIn(head, "Content-Type") !== "text/event-stream") return body ? [JSON.parse(body)] : [];
  return Array.from(body.matchAll(/^data: (.*)$/gm), ([, data]) => JSON.parse(data));
}

export class Client {
  #port;
  #connection;
  #stream;
  #headers;
  #info;
  #meta;
  #lastId = 0;

  constructor({ port, token }, name, isStateless) {
    this.#port = port;
    this.#info = { name, version: "1" };
    this.#headers =
      headerLine("Host", `127.0.0.1:${port}`) +
      headerLine("Authorization", `Bearer ${token}`) +
      headerLine("Content-Type", "application/json") +
      headerLine("Accept", "application/json, text/event-stream") +
      headerLine("MCP-Protocol-Version", isStateless ? STATELESS : LAST_HANDSHAKE);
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
    const { head, messages } = await this.ask("initialize", params);
    const session = headerIn(head, "Mcp-Session-Id");
    if (!session) throw new Error(`no session: ${JSON.stringify(messages)}`);
    this.#headers += headerLine("Mcp-Session-Id", session);
    await this.#exchange(this.#head("POST"), { jsonrpc: "2.0", method: "notifications/initialized" });
    if (!listens) return;
    this.#stream = new Connection(this.#port);
    this.#stream.send(this.#head("GET"));
  }

  /** Every client counts its ids from 1, so that they collide at the gateway. `signal` hangs up. */
  async ask(method, params = {}, signal = undefined) {
    const id = ++this.#lastId;
    const mirrored = this.#meta ? headerLine("Mcp-Method", method) + headerLine("Mcp-Name", params.name) : "";
    const message = { jsonrpc: "2.0", id, method, params: { ...params, _meta: { ...this.#meta, ...params._meta } } };
    const response = await this.#exchange(this.#head("POST") + mirrored, message, signal);
    return { id, head: response.head, messages: messagesIn(response) };
  }

  /** Unless it is `polite`, its session is left to time out. */
  async close({ polite = true } = {}) {
    if (polite && !this.#meta) await this.#exchange(this.#head("DELETE"));
    this.#connection?.close();
    this.#stream?.close();
  }

  #head(method) {
    return `${method} /mcp HTTP/1.1\r\n${this.#headers}`;
  }

  #exchange(head, message, signal) {
    if (this.#connection?.isClosed ?? true) this.#connection = new Connection(this.#port);
    return this.#connection.exchange(head, JSON.stringify(message), signal);
  }
}
