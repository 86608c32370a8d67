// Brings about each fault again and again, and waits each time for its effect and then for the server's recovery.
import { readdirSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";

import { until } from "../interop/support/wait.mjs";
import { Client } from "./client.mjs";

const OUTCOME_UNKNOWN = /may have (run|acted)/;

const count = (text, part) => text.split(part).length - 1;

/** Works on one server. Each fault gives the number of a call that shows its effect. */
export class FaultInjector {
  /** For each of the server's faults, those numbers. */
  strikes;
  #world;
  #client;

  constructor(server, world) {
    this.server = server;
    this.strikes = new Map(server.faults.map((fault) => [fault, []]));
    this.#world = world;
    this.#client = new Client(world.gateway, `injector of ${server.name}`, true);
  }

  get rounds() {
    return Math.min(...Array.from(this.strikes.values(), ({ length }) => length));
  }

  async run(pauseMs) {
    const { checker, isOver } = this.#world;
    while (!isOver()) {
      for (const [fault, numbers] of this.strikes) {
        await this.#recovery();
        // No call meets two faults: Tenon rightly gives up on a server that refuses two tokens in a row.
        await checker.settle(this.server);
        await delay(pauseMs);
        numbers.push(await this[fault]());
      }
    }
    await this.#recovery();
    await this.#client.close();
  }

  async kill() {
    if (!this.server.isRemote) return this.#callUntil(/killed by signal 9/, "kill");
    const number = await this.#callUntil(OUTCOME_UNKNOWN, "kill");
    await this.server.child.ends("SIGKILL");
    await this.server.start();
    return number;
  }

  hang() {
    return this.#callUntil(/timed out.*call_timeout/, "hang");
  }

  cut() {
    return this.#callUntil(OUTCOME_UNKNOWN, "cut");
  }

  drop() {
    return this.#callUntil(OUTCOME_UNKNOWN, "drop");
  }

  async flood() {
    const { box } = this.#world.serverSet;
    const number = await this.#callUntil(/edition/, "flood");
    const logs = () => readdirSync(`${box.stateFolder}/logs`).filter((name) => name.startsWith("flooding"));
    const hasItsEnd = (name) => box.read(`${box.stateFolder}/logs/${name}`).includes(`the end of flood ${number}.`);
    await until("a flood in the log", () => logs().some(hasItsEnd));
    return number;
  }

  async expire() {
    const { child } = this.server;
    const renewals = count(child.stdout, "renewed");
    const number = await this.#callUntil(/edition/, "expire");
    await this.#recovery();
    await child.sees(/renewed/, renewals + 1);
    return number;
  }

  /** Changes the server's entry, so that its process is replaced under the calls. */
  edit() {
    this.server.edition ^= 1;
    this.#world.serverSet.writeConfig();
    return this.#recovery();
  }

  /** Breaks the config, and mends it. */
  async typo() {
    const { serverSet, gateway } = this.#world;
    const complaints = count(gateway.child.stderr, "the last good config");
    serverSet.writeConfig("servers: [");
    await gateway.child.sees(/the last good config/, complaints + 1);
    const number = await this.#recovery();
    serverSet.writeConfig();
    return number;
  }

  #recovery() {
    return this.#callUntil(new RegExp(`edition ${this.server.edition}`));
  }

  async #callUntil(expected, fault) {
    let last;
    await until(
      () => `${expected} from ${this.server.name} (${fault ?? "recovery"}). The last reply was: ${last.text}`,
      async () => expected.test((last = await this.#world.checker.call(this.#client, this.server, { fault })).text),
    );
    return last.number;
  }
}
