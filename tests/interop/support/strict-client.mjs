// A client of any revision that holds every message from `tenon serve` against that revision's rules.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";

import { META } from "./agents.mjs";
import { TENON } from "./sandbox.mjs";
import { STATELESS } from "./servers.mjs";
import { assertValid } from "./validity.mjs";
import { WAIT_LIMIT_MS } from "./wait.mjs";

const IDENTITY = { name: "strict", version: "1" };

/** Under a handshake revision it is also the transport of `sdk`, a real client of the TypeScript SDK 1.x. */
export class StrictClient {
  /** The gateway's requests and notifications. */
  heard = [];
  stderr = "";
  /** The last message as it was written, one character for each byte. */
  lastLine = "";
  #revision;
  #capabilities;
  #child;
  #pending = new Map();
  #faults = [];
  #count = 0;

  static async connect(box, context, revision, { args = [], capabilities = {} } = {}) {
    const client = new StrictClient(box, revision, args, capabilities);
    context.after(() => client.close());
    if (revision === STATELESS) {
      await client.result("server/discover");
    } else {
      client.sdk = new Client(IDENTITY, { capabilities });
      await client.sdk.connect(client);
    }
    return client;
  }

  constructor(box, revision, args, capabilities) {
    this.#revision = revision;
    this.#capabilities = capabilities;
    this.#child = spawn(TENON, ["serve", ...args], { cwd: box.work, env: box.env });
    this.#child.stderr.on("data", (text) => (this.stderr += text));
    createInterface({ input: this.#child.stdout.setEncoding("latin1") }).on("line", (line) => this.#take(line));
  }

  #take(line) {
    this.lastLine = line;
    const message = JSON.parse(Buffer.from(line, "latin1").toString());
    const request = message.method ? undefined : this.#pending.get(message.id);
    try {
      new TextDecoder("utf-8", { fatal: true }).decode(Buffer.from(line, "latin1"));
      assertValid(this.#revision, message, request?.method);
    } catch (fault) {
      this.#faults.push(fault);
    }
    if (request) return (request.resolve ?? this.onmessage)(message);
    this.heard.push(message);
    if (message.id !== undefined) void this.send({ id: message.id, error: { code: -1, message: "The user declined" } });
  }

  /** The whole response. It throws if any message so far was invalid. */
  async request(method, params = {}) {
    const id = `own-${++this.#count}`;
    const stateless = {
      [`${META}protocolVersion`]: STATELESS,
      [`${META}clientInfo`]: IDENTITY,
      [`${META}clientCapabilities`]: this.#capabilities,
      [`${META}logLevel`]: "debug",
    };
    const _meta = { progressToken: id, ...(this.#revision === STATELESS && stateless) };
    const response = await new Promise((resolve, reject) => {
      const silence = () => reject(new Error(`No answer to ${method} ${JSON.stringify(params)}\n${this.stderr}`));
      setTimeout(silence, WAIT_LIMIT_MS).unref();
      void this.send({ id, method, params: { ...params, _meta } }, resolve);
    });
    if (this.#faults.length > 0) throw this.#faults[0];
    return response;
  }

  async result(method, params) {
    const { result, error } = await this.request(method, params);
    assert.ok(result, JSON.stringify(error));
    return result;
  }

  async start() {}

  async send(message, resolve) {
    if (message.method === "initialize") message.params.protocolVersion = this.#revision;
    if (message.method && message.id !== undefined) {
      this.#pending.set(message.id, { method: message.method, resolve: typeof resolve === "function" ? resolve : undefined });
    }
    this.#child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  async close() {
    this.#child.stdin.end();
  }
}
