// Config entries for the servers that tests run, and what the mock saw.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";

const TESTS = join(import.meta.dirname, "../..");

export const MOCK_SERVER = join(TESTS, "fixtures/mock-server.mjs");
export const STATELESS = "2026-07-28";
export const LAST_HANDSHAKE = "2025-11-25";
export const REVISIONS = ["2024-11-05", "2025-03-26", "2025-06-18", LAST_HANDSHAKE, STATELESS];

/** The program that an npm package of tests/package.json installs. */
export function packageProgram(name) {
  const path = join(TESTS, "node_modules/.bin", name);
  assert.ok(existsSync(path), `${name} is not installed: run "npm ci --ignore-scripts" in tests/`);
  return path;
}

/** One of the MCP project's reference servers, such as "filesystem". */
export const referenceServer = (name, ...args) => ({ command: packageProgram(`mcp-server-${name}`), args });

/** `era` is "stateless" or "handshake". */
export const sdkServer = (era) => ({ command: join(TESTS, "fixtures/sdk-server.mjs"), args: [era] });

/** The mock, with the options that its file lists. */
export const mock = (...args) => ({ command: MOCK_SERVER, args });

/** The mock, listing these tools alone. Each is a name or a definition. */
export function mockWithTools(tools, ...args) {
  const define = (tool) => (typeof tool === "string" ? { name: tool, inputSchema: { type: "object" } } : tool);
  return mock("--tools", JSON.stringify(tools.map(define)), ...args);
}

export const isRunning = (pid) => existsSync(`/proc/${pid}`);

/** What mocks received, over all their runs. */
export class Recording {
  #box;
  #file;

  constructor(box, name = "mock") {
    this.#box = box;
    this.#file = box.path(`../${name}.jsonl`);
  }

  /** The mock's entry, made to record here. */
  of(entry) {
    return { ...entry, env: { ...entry.env, MOCK_RECORD: this.#file } };
  }

  get #entries() {
    // What follows the last line break is still being written.
    const lines = this.#box.read(this.#file).split("\n").slice(0, -1);
    return lines.map((line) => JSON.parse(line));
  }

  get pids() {
    return this.#entries.map((entry) => entry.started).filter(Boolean);
  }

  get starts() {
    return this.pids.length;
  }

  get methods() {
    return this.#entries.map((entry) => entry.method).filter(Boolean);
  }

  received(method) {
    return this.#entries.filter((entry) => entry.method === method);
  }

  clear() {
    this.#box.write(this.#file, "");
  }
}
