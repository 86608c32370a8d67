// A model on loopback whose turns a test takes, one at a time.
import assert from "node:assert/strict";
import { json } from "node:stream/consumers";

import { listenDuring } from "../fixtures/listen.mjs";
import { until } from "../interop/support/wait.mjs";
import { MODEL_APIS } from "./model-apis.mjs";

const stringsIn = (value) => (value instanceof Object ? Object.values(value).flatMap(stringsIn) : [String(value)]);

function send(response, events) {
  const frame = (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
  response.writeHead(200, { "content-type": "text/event-stream" }).end(events.map(frame).join(""));
}

export class ScriptedModel {
  /** The request that awaits an answer: its `tools`, its `results`, and as `text` all that it holds. */
  turn;
  origin;
  #agent;
  #arrived = [];
  #replies = 0;

  static async start(context) {
    const model = new ScriptedModel();
    const { web, origin } = await listenDuring(context);
    model.origin = origin;
    web.on("request", (request, response) => model.#receive(request, response));
    return model;
  }

  /** Waits for the first request of `agent`, which is a Child. */
  firstTurn(agent) {
    this.#agent = agent;
    return this.#nextTurn();
  }

  /** Calls one of the tools on offer, and gives the result as the model gets it. */
  async call(name, input = {}) {
    const tool = this.turn.tools.find((offered) => offered.name === name);
    assert.ok(tool, `The model has no tool ${name}, only: ${this.turn.tools.map((offered) => offered.name)}`);
    this.turn.answer({ tool, input });
    return (await this.#nextTurn()).results.at(-1);
  }

  say(text) {
    this.turn.answer({ text });
  }

  async #receive(request, response) {
    const api = MODEL_APIS.find(({ path }) => path.test(request.url));
    if (!api) return response.writeHead(404).end();
    const body = await json(request);
    const answer = (reply) => send(response, api.reply({ ...reply, id: `call_${++this.#replies}` }));
    const turn = { ...api.read(body), text: stringsIn(body).join("\n"), answer };
    // A request with no tools is an agent's own business, such as a title for the session.
    if (turn.tools.length === 0) return answer({ text: "Untitled" });
    this.#arrived.push(turn);
  }

  async #nextTurn() {
    await until(
      () => `a request from ${this.#agent}`,
      () => this.#arrived.length > 0 || this.#agent.ended,
    );
    assert.ok(this.#arrived.length > 0, `The agent has ended: ${this.#agent}`);
    this.turn = this.#arrived.shift();
    return this.turn;
  }
}
