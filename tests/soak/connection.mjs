// Just enough HTTP/1.1 for a client of the gateway. node:http would cost more than the gateway itself.
import { connect } from "node:net";

import { WAIT_LIMIT_MS } from "../interop/support/wait.mjs";

/** The gateway closed a new connection, and sent nothing on it. */
export class TurnedAway extends Error {}

export const statusIn = (head) => Number(head.split(" ")[1]);

export const headerIn = (head, name) => head.split(`\r\n${name}: `)[1]?.split("\r\n")[0];

/** The body that starts at `start`, and where it ends. Nothing if some of it has yet to come. */
function bodyAt(input, start, head) {
  if (headerIn(head, "Transfer-Encoding") !== "chunked") {
    // With no length, it lasts until the connection closes. The gateway sends such a body in one piece.
    if (statusIn(head) >= 400 && !headerIn(head, "Content-Length")) return { body: input.slice(start), end: input.length };
    const end = start + Number(headerIn(head, "Content-Length") ?? 0);
    return end <= input.length ? { body: input.slice(start, end), end } : undefined;
  }
  for (let body = "", end = start; ; ) {
    const data = input.indexOf("\r\n", end) + 2;
    const size = parseInt(input.slice(end, data), 16);
    end = data + size + 2;
    if (!(end <= input.length)) return undefined;
    if (size === 0) return { body, end };
    body += input.slice(data, data + size);
  }
}

export class Connection {
  #socket;
  #unread = "";
  #waiter;
  #isClosedByUs = false;

  constructor(port) {
    this.#socket = connect({ host: "127.0.0.1", port, noDelay: true }).setEncoding("latin1");
    this.#socket.on("data", (text) => this.#receive(text));
    const fail = (error) => {
      const wasTurnedAway = !this.#isClosedByUs && this.#socket.bytesRead === 0;
      this.#waiter?.reject(wasTurnedAway ? new TurnedAway(error.message) : error);
    };
    this.#socket.on("error", fail).on("close", () => fail(new Error("the connection was closed")));
  }

  get isClosed() {
    return this.#socket.destroyed;
  }

  write(text) {
    this.#socket.write(text, "latin1");
  }

  /** `head` lacks only the Content-Length. */
  send(head, body = "") {
    this.write(`${head}Content-Length: ${body.length}\r\n\r\n${body}`);
  }

  stopReading() {
    this.#socket.pause();
  }

  /** Gives the response's `{head, body}`, or with `headOnly` no body. `signal` hangs up. */
  async exchange(head, body, { signal, headOnly } = {}) {
    const timer = setTimeout(() => this.close(new Error(`no reply within ${WAIT_LIMIT_MS} ms`)), WAIT_LIMIT_MS);
    const hangUp = () => this.close(signal.reason);
    signal?.addEventListener("abort", hangUp);
    this.#waiter = { ...Promise.withResolvers(), headOnly };
    this.send(head, body);
    try {
      return await this.#waiter.promise;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", hangUp);
      this.#waiter = undefined;
    }
  }

  close(reason) {
    this.#isClosedByUs = true;
    this.#socket.destroy(reason);
  }

  /** What comes unasked is kept, and so is taken for the next response and found to be wrong. */
  #receive(text) {
    this.#unread += text;
    const blankLine = this.#unread.indexOf("\r\n\r\n");
    if (blankLine < 0 || !this.#waiter) return;
    const head = this.#unread.slice(0, blankLine);
    if (this.#waiter.headOnly) return this.#waiter.resolve({ head });
    const found = bodyAt(this.#unread, blankLine + 4, head);
    if (!found) return;
    this.#unread = this.#unread.slice(found.end);
    this.#waiter.resolve({ head, body: found.body });
    if (headerIn(head, "Connection") === "close") this.close();
  }
}
