// A scripted model: aimock, behind a recorder of the requests as Tenon sent them.
import { text } from "node:stream/consumers";

import { LLMock } from "@copilotkit/aimock";

import { listenDuring } from "../../fixtures/listen.mjs";

export const TYPES = ["openai", "anthropic"];
export const KEY = "sk-hunter2-hunter2";

/** A reply with these calls, each `[name, arguments]`. */
export const calls = (...wanted) => ({
  toolCalls: wanted.map(([name, given = {}]) => ({ name, arguments: typeof given === "string" ? given : JSON.stringify(given) })),
});

export class Model {
  /** Each is {url, headers, body}. */
  requests = [];

  /**
   * Each reply is a text, one of aimock's responses, `{response, ...its options}`, or a function that writes the HTTP
   * response itself.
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
      if (typeof reply === "function") return reply(response);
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
    model.llm = { type, model: "some-model", base_url: type === "openai" ? `${origin}/v1/` : origin, api_key: KEY };
    return model;
  }

  toolNames(index) {
    return this.requests.at(index).body.tools.map((tool) => (tool.function ?? tool).name);
  }

  /** The texts of the tools' results in a request. */
  results(index) {
    const { messages } = this.requests.at(index).body;
    return messages.flatMap((one) => (one.role === "tool" ? one : (one.content?.filter?.(({ type }) => type === "tool_result") ?? []))).map(({ content }) => content);
  }

  /** The rules of both providers that their types can't say: each call has its result next, and turns alternate. */
  get faults() {
    return this.requests.flatMap(({ body }) => {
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
