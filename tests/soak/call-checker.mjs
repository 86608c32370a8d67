// Makes each call under a number of its own, checks the reply, and at the end compares its records with the servers'.
import { NoSession } from "./client.mjs";
import { TurnedAway } from "./connection.mjs";

const MOST_EXAMPLES = 3;

/** What must never happen. */
export const VIOLATIONS = {
  lost: "Requests with no reply",
  repeated: "Requests with several replies",
  crossed: "Replies or progress meant for another request",
  failed: "Failures that no fault explains",
  unclear: "Failures under a cap with no clear message",
  rerun: "Calls that ran twice",
  unrun: "Calls that succeeded and never ran",
};

const textOf = ({ result, error }) => error?.message ?? result.content?.map(({ text }) => text).join("") ?? "";

/** A sentence, and not the name of a C++ exception or of a status. */
function isClear(text) {
  const words = text.replaceAll(/<\/?untrusted-content[^>]*>/g, "").trim().split(/\s+/);
  return words.length >= 5 && !/bad_alloc|std::|unknown exception/i.test(text);
}

/**
 * A hostile client's requests may fail or go unanswered, and so may any under a cap. Still, none may be crossed or
 * repeated.
 */
export class CallChecker {
  violations = Object.fromEntries(Object.keys(VIOLATIONS).map((kind) => [kind, 0]));
  examples = [];
  /** Of the well-behaved clients. */
  totals = { calls: 0, succeeded: 0, failed: 0, abandoned: 0, turnedAway: 0, withProgress: 0, listings: 0 };
  /** Set while the gateway is short of something. It is given the message of each failure. */
  onFailureUnderCap;
  /** By a call's number, whether it succeeded. */
  #successes = [];
  /** The numbers of the calls whose connection was not let in. */
  #turnedAway = [];
  /** The calls in flight, each with its server. */
  #running = new Map();

  get calls() {
    return this.totals.calls;
  }

  get hostileCalls() {
    return this.#successes.length - this.calls;
  }

  get isClean() {
    return this.examples.length === 0;
  }

  /**
   * The params of a new call, which the caller may send as it likes. `fault` is what the server is to do, `padding` is
   * how many bytes the request has to spare, and `bytes` how many the reply has.
   */
  paramsFor(server, { fault, progress, padding = 0, bytes } = {}) {
    const call = this.#successes.push(false) - 1;
    const _meta = progress ? { progressToken: call } : {};
    return { name: `${server.name}__echo`, arguments: { call, fault, bytes, padding: "p".repeat(padding) || undefined }, _meta };
  }

  /** Gives `{number, succeeded, text, reply, notifications}`. `options` are as above, and `signal` abandons the call. */
  async call(client, server, options = {}) {
    const outcome = this.#call(client, server, options);
    this.#running.set(outcome, server);
    return outcome.finally(() => this.#running.delete(outcome));
  }

  /** Waits for the calls to `server` that are now in flight. */
  async settle(server) {
    await Promise.all([...this.#running].filter(([, callee]) => callee === server).map(([outcome]) => outcome));
  }

  async list(client) {
    ++this.totals.listings;
    const { reply } = await this.#request(client, "tools/list");
    if (reply && !reply.result?.tools) this.#noteFailure("tools/list", textOf(reply));
  }

  /** Says whether the client has its session. */
  async open(client, options) {
    try {
      await client.open(options);
      return true;
    } catch (cause) {
      if (cause instanceof NoSession) this.#noteFailure("initialize", cause.message);
      else this.#noteSilence("initialize", cause);
      await client.close({ polite: false });
      return false;
    }
  }

  async close(client, options) {
    await client.close(options).catch((cause) => this.#noteSilence("DELETE", cause));
  }

  /** Holds the servers' records against the replies. Gives how often each call ran. */
  audit(servers) {
    const runs = new Uint8Array(this.#successes.length);
    for (const server of servers) {
      for (const number of server.callsRun) if (++runs[number] === 2) this.#note("rerun", server.name, number);
    }
    this.#successes.forEach((succeeded, number) => succeeded && !runs[number] && this.#note("unrun", "call", number));
    for (const number of this.#turnedAway) if (runs[number]) this.#note("lost", number, "it ran, and its connection was closed");
    return runs;
  }

  async #call(client, server, options) {
    const params = this.paramsFor(server, options);
    const number = params.arguments.call;
    const subject = { call: number, on: server.name, ...options };
    if (!client.isHostile) ++this.totals.calls;
    const { reply, notifications = [] } = await this.#request(client, "tools/call", params, subject);
    if (!reply) return { number, succeeded: false, text: "", notifications };

    const text = textOf(reply);
    const succeeded = !reply.error && !reply.result.isError && reply.result.resultType !== "input_required";
    const isOwn = (said) => said?.includes(`call ${number} on ${server.name},`);
    const isOwnNotice = ({ method, params }) =>
      method === "notifications/message" ? isOwn(params.data) : params.progressToken === number && isOwn(params.message);
    if ((succeeded && !isOwn(text)) || !notifications.every(isOwnNotice)) {
      this.#note("crossed", subject, [...notifications.filter((one) => !isOwnNotice(one)), reply]);
    }
    this.#successes[number] = succeeded;
    if (!client.isHostile) {
      if (!succeeded) this.#noteFailure(subject, text, Boolean(options.fault || server.losesCalls));
      ++this.totals[succeeded ? "succeeded" : "failed"];
      if (notifications.length > 0) ++this.totals.withProgress;
    }
    return { number, succeeded, text, reply, notifications };
  }

  async #request(client, method, params, subject = { method }) {
    const { id, messages = [], cause } = await client.ask(method, params, subject.signal).catch((cause) => ({ cause }));
    const replies = messages.filter((message) => !message.method);
    if (replies.length === 0 && !client.isHostile) {
      if (cause && cause === subject.signal?.reason) ++this.totals.abandoned;
      else this.#noteSilence(subject, cause ?? new Error(JSON.stringify(messages)));
    }
    if (replies.length > 1) this.#note("repeated", subject, replies);
    if (replies.some((reply) => reply.id !== id)) this.#note("crossed", subject, replies);
    return { reply: replies[0], notifications: messages.filter((message) => message.method) };
  }

  #noteFailure(subject, text, hasFault = false) {
    if (this.onFailureUnderCap) {
      this.onFailureUnderCap(text);
      if (!isClear(text)) this.#note("unclear", subject, text);
    } else if (!hasFault) {
      this.#note("failed", subject, text);
    }
  }

  /** Under a cap, the gateway may close a connection that it has no means to answer. It must then run nothing. */
  #noteSilence(subject, cause) {
    if (!(this.onFailureUnderCap && cause instanceof TurnedAway)) return this.#note("lost", subject, cause.message);
    ++this.totals.turnedAway;
    if (subject.call !== undefined) this.#turnedAway.push(subject.call);
  }

  #note(kind, subject, evidence) {
    if (++this.violations[kind] > MOST_EXAMPLES) return;
    this.examples.push(`${VIOLATIONS[kind]}: ${JSON.stringify(subject)}: ${JSON.stringify(evidence).slice(0, 1000)}`);
  }
}
