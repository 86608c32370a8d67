import assert from "node:assert/strict";
import { spawn } from "node:child_process";

import { WAIT_LIMIT_MS, until } from "./wait.mjs";

/** A running program, with all that it has printed. */
export class Child {
  stdout = "";
  stderr = "";
  #process;
  #commandLine;
  #ending;

  constructor(command, args, { cwd, env }) {
    this.#commandLine = [command, ...args].join(" ");
    // A session of its own keeps it from the terminal that the tests were started on.
    this.#process = spawn(command, args, { cwd, env, detached: true });
    this.#process.stdout.setEncoding("utf8").on("data", (text) => (this.stdout += text));
    this.#process.stderr.setEncoding("utf8").on("data", (text) => (this.stderr += text));
    this.#process.stdin.on("error", () => {}); // It may end without reading its input.
    this.#process.on("error", (error) => (this.#ending ??= error.message));
    this.#process.on("close", (status, signal) => (this.#ending ??= status ?? signal));
  }

  get pid() {
    return this.#process.pid;
  }

  get ended() {
    return this.#ending !== undefined;
  }

  get output() {
    return this.stdout + this.stderr;
  }

  type(text) {
    this.#process.stdin.write(text);
  }

  closeInput(text) {
    this.#process.stdin.end(text);
  }

  kill(signal) {
    this.#process.kill(signal);
  }

  /** Waits until the output has matched `pattern` that many times. */
  async sees(pattern, times = 1) {
    const everywhere = new RegExp(pattern, `${pattern.flags}g`);
    const seen = () => (this.output.match(everywhere)?.length ?? 0) >= times;
    await until(
      () => `${pattern} from ${this}`,
      () => seen() || this.#ending !== undefined,
    );
    assert.ok(seen(), `It ended without printing ${pattern}: ${this}`);
  }

  /** Waits for the end, and asserts that it came with this exit status or signal name. */
  async ends(expected = 0) {
    if (this.#ending === undefined) {
      const timer = setTimeout(() => this.#process.emit("close", `no end within ${WAIT_LIMIT_MS} ms`), WAIT_LIMIT_MS);
      await new Promise((resolve) => this.#process.once("close", resolve));
      clearTimeout(timer);
    }
    assert.equal(this.#ending, expected, `Expected ${expected} and got ${this.#ending} from ${this}`);
    return this;
  }

  toString() {
    return `${this.#commandLine}\n--- stdout\n${this.stdout.slice(-3000)}\n--- stderr\n${this.stderr.slice(-3000)}`;
  }
}
