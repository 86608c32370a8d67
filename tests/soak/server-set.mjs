// The servers behind the gateway, and the config that names them.
import { renameSync } from "node:fs";
import { join } from "node:path";

const CALL_TIMEOUT_OF_HUNG = 1;
const LINGER_MS = 500;
export const LIMITS = { max_message_bytes: 2 ** 20, max_instances: 16 };
const BROWSER = join(import.meta.dirname, "../fixtures/redirect-follower.mjs");

/**
 * `faults` are those of faults.mjs. Only where `losesCalls` is set may one of them cost any call but the one that
 * asked for it. The load leaves out the one that is `perClient`.
 */
const SERVERS = [
  { name: "steady-stdio", kind: "handshake", faults: [] },
  { name: "steady-http", kind: "stateless", faults: [] },
  { name: "killed-stdio", kind: "stateless", faults: ["kill", "cut"], losesCalls: true },
  { name: "killed-http", kind: "handshake", faults: ["kill"], losesCalls: true },
  { name: "hung-stdio", kind: "handshake", faults: ["hang"], losesCalls: true },
  { name: "hung-http", kind: "stateless", faults: ["hang"], losesCalls: true },
  { name: "flooding-stdio", kind: "stateless", faults: ["flood"] },
  { name: "cut-http", kind: "handshake", faults: ["cut", "drop"] },
  { name: "expiring-http", kind: "handshake", faults: ["expire"], oauth: true },
  { name: "edited-stdio", kind: "handshake", faults: ["edit", "typo"] },
  { name: "private-http", kind: "handshake", faults: [], perClient: true },
];

class Server {
  /** Which of two entries the config has for it. */
  edition = 0;
  /** The process of a remote one. */
  child;
  #box;
  #url;

  constructor(box, description) {
    Object.assign(this, description);
    this.#box = box;
    this.isRemote = this.name.endsWith("-http");
    this.record = box.path(`${this.name}.calls`);
  }

  /** Starts a remote one, at the address that it had before. */
  async start() {
    // Nothing else takes ports on this loopback address, so its own is still free after a kill.
    const address = { host: this.oauth ? "127.0.0.1" : "127.0.0.77", port: Number(this.#url?.port ?? 0) };
    const env = this.#environment(address);
    this.child = this.#box.spawn(process.execPath, [join(import.meta.dirname, "servers/http.mjs")], { env });
    await this.child.sees(/listening on \S+\n/);
    this.#url = new URL(this.child.stdout.match(/listening on (\S+)/)[1]);
  }

  get entry() {
    const entry = this.isRemote
      ? { url: this.#url.href, auth: this.oauth ? "oauth" : "none", per_client: Boolean(this.perClient) }
      : { command: process.execPath, args: [join(import.meta.dirname, "servers/stdio.mjs")], env: this.#environment() };
    return this.faults.includes("hang") ? { ...entry, call_timeout: CALL_TIMEOUT_OF_HUNG } : entry;
  }

  /** The number of each call that it has run. */
  get callsRun() {
    return this.#box.read(this.record).split("\n").slice(0, -1).map(Number);
  }

  #environment(address) {
    const { name, kind, oauth, edition, record } = this;
    const hangMs = 1500 * CALL_TIMEOUT_OF_HUNG;
    return { SOAK_SERVER: JSON.stringify({ name, kind, oauth, edition, record, hangMs, lingerMs: LINGER_MS, ...address }) };
  }
}

export class ServerSet {
  #trusted = [];

  /** `gatewaySettings` is the config's `gateway:`. */
  constructor(box, gatewaySettings) {
    this.box = box;
    this.gatewaySettings = gatewaySettings;
    this.servers = SERVERS.map((description) => new Server(box, description));
  }

  named(name) {
    return this.servers.find((server) => server.name === name);
  }

  /** Starts the remote servers, trusts both editions of each entry, and signs in. */
  async start() {
    await Promise.all(this.servers.filter(({ isRemote }) => isRemote).map((server) => server.start()));
    for (const edition of [1, 0]) {
      for (const server of this.servers) server.edition = edition;
      this.writeConfig();
      this.#trusted.push(...(await Promise.all(this.servers.map(({ name }) => this.box.fingerprint(name)))));
    }
    this.writeConfig();
    for (const { name } of this.servers.filter(({ oauth }) => oauth)) {
      await this.box.run(`--login tools ${name}`, { env: { BROWSER } });
    }
  }

  /** All at once: the gateway may take a file that is half written for what was meant. */
  writeConfig(content = this.#config) {
    renameSync(this.box.write(`${this.box.userFile}.new`, content), this.box.userFile);
  }

  get #config() {
    const servers = Object.fromEntries(this.servers.map(({ name, entry }) => [name, entry]));
    return { servers, trusted: this.#trusted, idle_timeout: 1, limits: LIMITS, gateway: this.gatewaySettings };
  }
}
