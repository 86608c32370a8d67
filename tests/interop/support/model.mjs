// A scripted model: aimock, behind a recorder of the requests as Tenon sent them.
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";

import { LLMock } from "@copilotkit/aimock";

import { listenDuring } from "../../fixtures/listen.mjs";
import { packageProgram } from "./servers.mjs";

/** Chat Completions, Responses and Messages. */
export const TYPES = ["openai", "responses", "anthropic"];
export const KEY = "sk-hunter2-hunter2";

/** A reply with these calls, each `[name, arguments]`. */
export const calls = (...wanted) => ({
  toolCalls: wanted.map(([name, given = {}]) => ({ name, arguments: typeof given === "string" ? given : JSON.stringify(given) })),
});

/** Each call has its output, and reasoning has its content, when nothing is stored, and an item after it. */
function itemFaults({ input, store }) {
  const isAnswered = (call, at) => input.slice(at).some(({ type, call_id }) => type === "function_call_output" && call_id === call.call_id);
  const isFaulty = (item, at) => {
    if (item.type === "function_call") return !isAnswered(item, at);
    return item.type === "reasoning" && (!input[at + 1]?.id || (store === false && !item.encrypted_content));
  };
  return input.filter(isFaulty).map((item) => JSON.stringify(item));
}

export class Model {
  /** Each is {url, headers, body}. */
  requests = [];

  /**
   * Each reply is a text, one of aimock's responses, `{response, ...its options}`, or a function that is given the
   * HTTP response to write, and the request's body.
   */
  static async start(context, type, replies) {
    const model = new Model();
    const mock = new LLMock({ port: 0, host: "127.0.0.1", chunkSize: 7 });
    await mock.start();
    context.after(() => mock.stop());
    const { web, origin } = await listenDuring(context);
    web.on("request", async (request, response) => {
      const body = await text(request);
      const reply = replies[model.requests.push({ url: request.url, headers: request.headers, body: JSON.parse(body) }) - 1];
      if (typeof reply === "function") return reply(response, JSON.parse(body));
      const fixture = reply?.response ? reply : { response: typeof reply === "string" ? { content: reply } : reply };
      mock.clearFixtures().addFixture({ match: { predicate: () => true }, ...fixture });
      try {
        const answer = await fetch(mock.url + request.url, { method: "POST", headers: { "content-type": "application/json" }, body });
        response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") });
        for await (const chunk of answer.body) response.write(chunk);
      } catch {
        // It broke the stream off on request.
      }
      response.end();
    });
    const api = type === "responses" ? { type: "openai", api: type } : { type };
    model.llm = { ...api, model: "some-model", base_url: type === "anthropic" ? origin : `${origin}/v1/`, api_key: KEY };
    return model;
  }

  toolNames(index) {
    return this.requests.at(index).body.tools.map((tool) => (tool.function ?? tool).name);
  }

  /** The messages or items of a request. */
  said(index) {
    const { messages, input } = this.requests.at(index).body;
    return messages ?? input;
  }

  /** The texts of the tools' results in a request. */
  results(index) {
    const { messages, input } = this.requests.at(index).body;
    if (input) return input.filter(({ type }) => type === "function_call_output").map(({ output }) => output);
    return messages.flatMap((one) => (one.role === "tool" ? one : (one.content?.filter?.(({ type }) => type === "tool_result") ?? []))).map(({ content }) => content);
  }

  /** The rules of the providers that their types can't say: each call has its result next, and turns alternate. */
  get faults() {
    return this.requests.flatMap(({ body }) => {
      if (body.input) return itemFaults(body);
      const turns = body.messages.filter(({ role }) => role !== "system");
      const blocks = (one, type) => (Array.isArray(one?.content) ? one.content.filter((block) => block.type === type) : []);
      return turns.flatMap((one, at) => {
        const asked = [...(one.tool_calls ?? []), ...blocks(one, "tool_use")].map(({ id }) => id);
        const next = turns.slice(at + 1, at + 1 + asked.length);
        const answered = [...next.map((each) => each.tool_call_id), ...blocks(next[0], "tool_result").map((each) => each.tool_use_id)];
        const repeats = one.role !== "tool" && one.role === turns[at + 1]?.role;
        return asked.some((id) => !answered.includes(id)) || repeats ? [JSON.stringify(one)] : [];
      });
    });
  }
}

/** A reply of these raw events. */
export const events = (...all) => (response) => {
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(all.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
};

/** A reply with this text and type, and the status 200. */
export const raw = (body, type = "text/event-stream") => (response) => response.writeHead(200, { "content-type": type }).end(body);

/** A reply of one JSON value. */
export const whole = (value, status = 200, headers = {}) => (response) => response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));

/** One event of Chat Completions. */
export const chunk = (delta, finish_reason) => ({ choices: [{ delta, finish_reason }] });

/** The bodies that useModel's models were sent, by type. */
export const sent = Object.fromEntries(TYPES.map((type) => [type, []]));

/** Gives the model, whose requests are checked when the test ends. */
export async function useModel(box, t, type, replies, servers = {}, { llm, ...settings } = {}) {
  const model = await Model.start(t, type, replies);
  await box.use(servers, { llm: { ...model.llm, ...llm }, ...settings });
  t.after(() => {
    assert.deepEqual(model.faults, []);
    sent[type].push(...model.requests.map(({ body }) => body));
  });
  return model;
}

/** Has the TypeScript compiler judge these bodies, by type, against the providers' own SDKs. */
export function checkShapes(box, bodies, status = 0) {
  if (!box.exists("node_modules")) symlinkSync(join(import.meta.dirname, "../../node_modules"), box.path("node_modules"));
  box.write("requests.mts", `import type { ChatCompletionCreateParamsStreaming as openai } from "openai/resources/chat/completions";
    import type { ResponseCreateParamsStreaming as responses } from "openai/resources/responses/responses";
    import type { MessageCreateParamsStreaming } from "@anthropic-ai/sdk/resources/messages";
    type anthropic = MessageCreateParamsStreaming & { temperature?: number }; // deprecated, and gone from these types
    ${Object.entries(bodies).flatMap(([type, all]) => all.map((body) => `(${JSON.stringify(body)}) satisfies ${type};`)).join("\n")}`);
  return box.spawn(packageProgram("tsc"), ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "requests.mts"]).ends(status);
}
