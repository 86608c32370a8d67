// A client of the gateway, in either era. It checks nothing, and gives every message that came back.
import { LAST_HANDSHAKE, STATELESS } from "../interop/support/servers.mjs";
import { Connection, headerIn, statusIn } from "./connection.mjs";

const META = "io.modelcontextprotocol/";

const headerLine = (name, value) => (value ? `${name}: ${value}\r\n` : "");

function messagesIn({ head, body }, id) {
  const type = headerIn(head, "Content-Type");
  if (type === "text/event-stream") return Array.from(body.matchAll(/^data: (.*)$/gm), ([, data]) => JSON.parse(data));
  if (statusIn(head) < 400) return body.trim() ? [JSON.parse(body)] : [];
  // A request may be refused before its id has been read.
  const { error, id: named } = type?.startsWith("application/json") ? JSON.parse(body) : {};
  return [{ id: named ?? id, error: { message: error?.message ?? error ?? body } }];
}

/** The gateway answered `initialize` with an error. */
export class NoSession extends Error {}

export class Client {
  #port;
  #connection;
  /** Its streams, and those that it was asked to `connect`. */
  #others = [];
  #headers;
  #info;
  #capabilities;
  #meta;
  #lastId = 0;

  constructor({ port, token, isHostile = false }, name, isStateless, capabilities = {}) {
    this.isHostile = isHostile;
    this.#port = port;
    this.#info = { name, version: "1" };
    this.#capabilities = capabilities;
    this.#headers =
      headerLine("Host", `127.0.0.1:${port}`) +
      headerLine("Authorization", token && `Bearer ${token}`) +
      headerLine("Content-Type", "application/json") +
      headerLine("Accept", "application/json, text/event-stream") +
      headerLine("MCP-Protocol-Version", isStateless ? STATELESS : LAST_HANDSHAKE);
    if (!isStateless) return;
    this.#meta = {
      [`${META}protocolVersion`]: STATELESS,
      [`${META}clientCapabilities`]: capabilities,
      [`${META}clientInfo`]: this.#info,
    };
  }

  /** Opens a session, if its era has them. With `listens`, it also holds the session's stream open. */
  async open({ listens } = {}) {
    if (this.#meta) return;
    const params = { protocolVersion: LAST_HANDSHAKE, capabilities: this.#capabilities, clientInfo: this.#info };
    const { head, messages } = await this.ask("initialize", params);
    const session = headerIn(head, "Mcp-Session-Id");
    if (!session) throw new NoSession(messages[0]?.error?.message ?? head);
    this.#headers += headerLine("Mcp-Session-Id", session);
    await this.#exchange(this.#head("POST"), JSON.stringify({ jsonrpc: "2.0", method: "notifications/initialized" }));
    if (listens) this.connect().send(this.#head("GET"));
  }

  /** Turns its connection into a stream of notifications. Gives the HTTP status. */
  async listen() {
    const notifications = { toolsListChanged: true };
    const { head, body } = this.#meta ? this.request("subscriptions/listen", { notifications }) : { head: this.#head("GET") };
    const response = await this.#exchange(head, body, { headOnly: true });
    this.#others.push(this.#connection);
    this.#connection = undefined;
    return statusIn(response.head);
  }

  /** The next request's `{id, head, body}`. Every client counts its ids from 1, so that they collide at the gateway. */
  request(method, params = {}) {
    const id = ++this.#lastId;
    const mirrored = this.#meta ? headerLine("Mcp-Method", method) + headerLine("Mcp-Name", params.name) : "";
    const message = { jsonrpc: "2.0", id, method, params: { ...params, _meta: { ...this.#meta, ...params._meta } } };
    return { id, head: this.#head("POST") + mirrored, body: JSON.stringify(message) };
  }

  /** `signal` hangs up. */
  async ask(method, params, signal = undefined) {
    const { id, head, body } = this.request(method, params);
    const response = await this.#exchange(head, body, { signal });
    return { id, head: response.head, messages: messagesIn(response, id) };
  }

  /** Cancels its last request, which is still running. For a session. */
  async cancel() {
    const message = { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: this.#lastId } };
    const connection = this.connect();
    await connection.exchange(this.#head("POST"), JSON.stringify(message));
    connection.close();
  }

  /** A further connection, which ends with the client. */
  connect() {
    this.#others.push(new Connection(this.#port));
    return this.#others.at(-1);
  }

  /** Unless it is `polite`, its session is left to time out. */
  async close({ polite = true } = {}) {
    try {
      if (polite && !this.#meta) await this.#exchange(this.#head("DELETE"));
    } finally {
      for (const connection of [this.#connection, ...this.#others]) connection?.close();
    }
  }

  #head(method) {
    return `${method} /mcp HTTP/1.1\r\n${this.#headers}`;
  }

  #exchange(head, body, options) {
    if (this.#connection?.isClosed ?? true) this.#connection = new Connection(this.#port);
    return this.#connection.exchange(head, body, options);
  }
}
