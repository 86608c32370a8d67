// Makes each call under a number of its own, checks the reply, and at the end compares its records with the servers'.
const MOST_EXAMPLES = 3;

/** What must never happen. */
export const VIOLATIONS = {
  lost: "Requests with no reply",
  repeated: "Requests with several replies",
  crossed: "Replies or progress meant for another request",
  failed: "Failures that no fault explains",
  rerun: "Calls that ran twice",
  unrun: "Calls that succeeded and never ran",
};

const textOf = ({ result, error }) => error?.message ?? result.content?.map(({ text }) => text).join("") ?? "";

export class CallChecker {
  violations = Object.fromEntries(Object.keys(VIOLATIONS).map((kind) => [kind, 0]));
  examples = [];
  totals = { succeeded: 0, failed: 0, abandoned: 0, withProgress: 0, listings: 0 };
  /** By a call's number, whether it succeeded. */
  #successes = [];
  /** The calls in flight, each with its server. */
  #running = new Map();

  get calls() {
    return this.#successes.length;
  }

  get isClean() {
    return this.examples.length === 0;
  }

  /** Gives `{number, succeeded, text}`. `fault` is what the server is to do, and `signal` abandons the call. */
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
    if (reply && !reply.result?.tools) this.#note("failed", "tools/list", reply);
  }

  /** Holds the servers' records against the replies. Gives how often each call ran. */
  audit(servers) {
    const runs = new Uint8Array(this.calls);
    for (const server of servers) {
      for (const number of server.callsRun) if (++runs[number] === 2) this.#note("rerun", server.name, number);
    }
    this.#successes.forEach((succeeded, number) => succeeded && !runs[number] && this.#note("unrun", "call", number));
    return runs;
  }

  async #call(client, server, { fault, progress, signal }) {
    const number = this.#successes.push(false) - 1;
    const _meta = progress ? { progressToken: number } : {};
    const params = { name: `${server.name}__echo`, arguments: { call: number, fault }, _meta };
    const { reply, notifications } = await this.#request(client, "tools/call", params, signal);
    if (!reply) return { number, succeeded: false, text: "" };

    const text = textOf(reply);
    const succeeded = !reply.error && !reply.result.isError;
    const isOwn = (said) => said.includes(`call ${number} on ${server.name},`);
    const isOwnProgress = ({ params }) => params.progressToken === number && isOwn(params.message);
    if ((succeeded && !isOwn(text)) || !notifications.every(isOwnProgress)) {
      this.#note("crossed", params, [...notifications, reply]);
    }
    if (!succeeded && !fault && !server.losesCalls) this.#note("failed", params, reply);
    this.#successes[number] = succeeded;
    ++this.totals[succeeded ? "succeeded" : "failed"];
    if (notifications.length > 0) ++this.totals.withProgress;
    return { number, succeeded, text };
  }

  async #request(client, method, params, signal) {
    const { id, messages = [], cause } = await client.ask(method, params, signal).catch((cause) => ({ cause }));
    if (cause && cause === signal?.reason) {
      ++this.totals.abandoned;
      return {};
    }
    const replies = messages.filter((message) => !message.method);
    if (replies.length === 0) this.#note("lost", params ?? method, cause?.message ?? messages);
    if (replies.length > 1) this.#note("repeated", params ?? method, replies);
    if (replies.some((reply) => reply.id !== id)) this.#note("crossed", params ?? method, replies);
    return { reply: replies[0], notifications: messages.filter((message) => message.method) };
  }

  #note(kind, subject, evidence) {
    if (++this.violations[kind] > MOST_EXAMPLES) return;
    this.examples.push(`${VIOLATIONS[kind]}: ${JSON.stringify(subject)}: ${JSON.stringify(evidence)}`);
  }
}
