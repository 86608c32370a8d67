// What the gateway makes of each kind of odd message, and that it leaves valid ones alone.
import assert from "node:assert/strict";

import * as samples from "../fixtures/protocol-samples.mjs";
import { textOf, UNGUARDED } from "./support/agents.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { scripted, toolsThatReply } from "./support/scripted.mjs";
import { LAST_HANDSHAKE, STATELESS } from "./support/servers.mjs";
import { StrictClient } from "./support/strict-client.mjs";
import { assertHas, namesOf } from "./support/text.mjs";

const MODES = { merged: [], passthrough: ["--passthrough", "s"] };
const text = (words) => ({ type: "text", text: words });
const listing = (tools) => ({ "tools/list": { result: { tools } } });

/** A strict client of a gateway with one scripted server. Its `call` takes the server's own name for a tool. */
async function connect(box, context, script, { revision = LAST_HANDSHAKE, mode = "merged", args = MODES[mode], capabilities } = {}) {
  await box.use({ s: scripted(box, "s", script) }, { ...UNGUARDED, gateway: { list_wait: 60 } });
  const client = await StrictClient.connect(box, context, revision, { args, capabilities });
  client.call = (name) => client.request("tools/call", { name: mode === "merged" ? `s__${name}` : name });
  return client;
}

suite("schemas", () => {
  const TUPLE = { type: "array", items: [{ type: "number" }, { type: "string" }], additionalItems: false };
  const ADAPTED_TUPLE = { type: "array", prefixItems: TUPLE.items, maxItems: 2, items: {} };
  const UNION = {
    type: "object",
    oneOf: [{ properties: { kind: { const: "a" }, at: TUPLE }, required: ["kind"] }, { properties: { kind: { const: "b" } } }],
  };
  const UNION_PROPERTIES = { kind: { anyOf: [{ const: "a" }, { const: "b" }] }, at: ADAPTED_TUPLE };

  for (const mode of Object.keys(MODES)) {
    scenario(`malformed ones are repaired, ${mode}`, async (box, context) => {
      const properties = { any: true, n: { type: "int", minimum: 0, exclusiveMinimum: true, required: true } };
      const answers = listing([
        { name: "php", description: null, annotations: [], inputSchema: { type: "object", properties: [], required: {} } },
        { name: "old", inputSchema: { type: "object", properties } },
      ]);
      const [php, old] = (await (await connect(box, context, { answers }, { mode })).sdk.listTools()).tools;
      assert.deepEqual(php, { name: php.name, annotations: {}, inputSchema: { type: "object", properties: {}, required: [] } });
      assert.deepEqual(old.inputSchema, {
        type: "object",
        properties: { any: {}, n: { type: "integer", minimum: 0, exclusiveMinimum: 0 } },
        required: ["n"],
      });
    });
  }

  scenario("a union and a tuple suit model APIs in a list, in load_tool and in --format", async (box, context) => {
    const script = { answers: listing([{ name: "t", inputSchema: UNION }]) };
    const [listed] = (await (await connect(box, context, script)).result("tools/list")).tools;
    assert.deepEqual(listed.inputSchema.properties, UNION_PROPERTIES);
    assert.deepEqual(Object.keys(listed.inputSchema), ["type", "properties", "description"]);
    assertHas(listed.inputSchema.description, JSON.stringify(UNION.oneOf));

    const searcher = await connect(box, context, script, { args: ["--mode", "search"] });
    const loaded = await searcher.result("tools/call", { name: "load_tool", arguments: { name: "s__t" } });
    assert.deepEqual(JSON.parse(textOf(loaded)).inputSchema, listed.inputSchema);
    assert.deepEqual(JSON.parse(await box.text("tools s --format anthropic"))[0].input_schema, listed.inputSchema);
  });

  for (const [agent, keeps] of [["codex", true], ["gemini", true], [undefined, true], ["claude-code", false], ["cursor", false]]) {
    scenario(`oddly named parameters ${keeps ? "stay" : "move"} for ${agent ?? "an unknown client"}`, async (box, context) => {
      const properties = { $filter: { type: "string" }, "ids[]": { type: "string" }, top: { type: "integer" } };
      const script = { answers: listing([{ name: "t", inputSchema: { type: "object", properties } }]) };
      const args = agent ? ["--agent", agent] : [];
      const [listed] = (await (await connect(box, context, script, { args })).result("tools/list")).tools;
      assert.deepEqual(listed.inputSchema.properties, keeps ? properties : { top: properties.top });

      const searcher = await connect(box, context, script, { args: [...args, "--mode", "search"] });
      const loaded = await searcher.result("tools/call", { name: "load_tool", arguments: { name: "s__t" } });
      assert.deepEqual(JSON.parse(textOf(loaded)).inputSchema, listed.inputSchema);
    });
  }

  scenario("a reference into a part that has moved becomes a copy of it", async (box, context) => {
    const inputSchema = { type: "object", properties: { at: TUPLE, x: { $ref: "#/properties/at/items/0" } } };
    const client = await connect(box, context, { answers: listing([{ name: "t", inputSchema }]) });
    assert.deepEqual((await client.result("tools/list")).tools[0].inputSchema.properties.x, { type: "number" });
  });

  scenario("what is left out of a list is in its _meta, and once in the log", async (box, context) => {
    const tool = (name, outputSchema) => ({ name, inputSchema: { type: "object" }, outputSchema });
    const answers = listing([
      { description: "Has no name" },
      tool("dangling", { type: "object", properties: { a: { $ref: "#/$defs/none" } } }),
      tool("first", { $id: "https://schemas.example/out", type: "object" }),
      tool("second", { $id: "https://schemas.example/out", type: "object", required: ["a"] }),
    ]);
    const client = await connect(box, context, { answers }, { mode: "passthrough" });
    await client.sdk.listTools();
    const { tools, _meta } = await client.sdk.listTools();
    assert.deepEqual(namesOf(tools), ["dangling", "first", "second"]);
    assert.deepEqual(namesOf(tools.filter(({ outputSchema }) => outputSchema)), ["first"]);
    const errors = _meta["dev.tenon/errors"];
    assert.deepEqual(errors[0], { server: "s", item: '{"description":"Has no name"}', cause: "left out: its `name` is missing or malformed" });
    assert.deepEqual(errors.slice(1).map(({ item }) => item), ["dangling", "second"]);
    assert.equal(client.stderr.match(/dangling: /g).length, 1);
  });
});

suite("results", () => {
  scenario("valid messages pass through byte for byte", async (box, context) => {
    const unknown = '"extra": [1.10, 12345678901234567890123], ';
    const raw = (sample) => `{${unknown}${JSON.stringify(sample).slice(1)}`;
    const results = {
      "tools/list": { tools: [samples.tool] },
      "tools/call": samples.callResult,
      "prompts/list": { prompts: [samples.prompt] },
      "prompts/get": samples.promptResult,
      "resources/list": { resources: [samples.resource] },
      "resources/read": samples.readResult,
    };
    const answers = Object.fromEntries(Object.entries(results).map(([method, result]) => [method, { raw: raw(result) }]));
    const client = await connect(box, context, { answers }, { mode: "passthrough" });
    for (const [method, result] of Object.entries(results)) {
      await client.result(method, { name: "unlisted" });
      assertHas(client.lastLine, raw(result));
    }
  });

  for (const mode of Object.keys(MODES)) {
    scenario(`what has a clear meaning is kept, ${mode}`, async (box, context) => {
      const image = (data) => ({ type: "image", data, mimeType: "image/png" });
      const answers = toolsThatReply({
        rows: { result: { structuredContent: [1, 2] } },
        bare: { result: { content: "Only text", isError: "true" } },
        images: { result: { content: [image("data:image/png;base64,QUJD"), null, image("-_8"), image("not Base64!")] } },
        latin1: { raw: '{"content":[{"type":"text","text":"caf\xe9"}]}' },
      });
      const client = await connect(box, context, { answers }, { mode });
      assert.deepEqual((await client.call("rows")).result, { content: [text("[1,2]")], structuredContent: { result: [1, 2] } });
      assert.deepEqual((await client.call("bare")).result, { content: [text("Only text")], isError: true });
      const [fromUrl, urlSafe, broken] = (await client.call("images")).result.content;
      assert.deepEqual([fromUrl, urlSafe], [image("QUJD"), image("+/8=")]);
      assertHas(broken.text, "left out");
      assert.equal(textOf((await client.call("latin1")).result), "caf\uFFFD");
    });

    scenario(`a misnamed error flag and media type are kept, ${mode}`, async (box, context) => {
      const content = [
        { type: "image", data: "QUJD", mime_type: "image/png" },
        { type: "image", data: "data:image/gif;base64,QUJD" },
      ];
      const client = await connect(box, context, { answers: toolsThatReply({ t: { result: { content, is_error: true } } }) }, { mode });
      const { result } = await client.call("t");
      assert.deepEqual([result.isError, ...result.content.map(({ mimeType }) => mimeType)], [true, "image/png", "image/gif"]);
    });

    scenario(`a client of 2024-11-05 gets audio and links in blocks that it has, ${mode}`, async (box, context) => {
      const content = [
        { type: "audio", data: "QUJD", mimeType: "audio/wav" },
        { type: "resource_link", uri: "https://files.example/a", name: "a" },
      ];
      const answers = toolsThatReply({ t: { result: { content } } });
      const client = await connect(box, context, { answers }, { mode, revision: "2024-11-05" });
      const [audio, link] = (await client.call("t")).result.content;
      assert.deepEqual(audio.resource, { uri: "tenon:audio", mimeType: "audio/wav", blob: "QUJD" });
      assertHas(link.text, '"uri":"https://files.example/a"');
    });
  }

  scenario("a client of 2026-07-28 gets an array as it is", async (box, context) => {
    const answers = toolsThatReply({ rows: { result: { content: [], structuredContent: [1, 2] } } });
    const client = await connect(box, context, { answers }, { revision: STATELESS });
    assert.deepEqual((await client.call("rows")).result.structuredContent, [1, 2]);
  });

  scenario("a time is kept only if its meaning is clear", async (box, context) => {
    const times = ["2025-01-12 15:00+0100", "2024-02-29t15:00:58.25z", "2025-01-12T15:00:58", "2025-02-29T00:00:00Z"];
    const resources = times.map((lastModified, index) => ({ uri: `note://${index}`, annotations: { lastModified } }));
    const client = await connect(box, context, { answers: { "resources/list": { result: { resources } } } });
    assert.deepEqual(
      (await client.sdk.listResources()).resources.map(({ annotations }) => annotations.lastModified),
      ["2025-01-12T15:00:00+01:00", "2024-02-29T15:00:58.25Z", undefined, undefined],
    );
  });

  scenario("a task's state and result are repaired in passthrough", async (box, context) => {
    const times = { createdAt: "2025-01-12T15:00:00Z", lastUpdatedAt: "2025-01-12T15:00:01Z" };
    const task = { taskId: "t1", status: "WORKING", statusMessage: null, ...times };
    const answers = {
      "tasks/get": { result: task },
      "tasks/list": { result: { tasks: [{ status: "working" }, task] } },
      "tasks/result": { result: { content: "Done" } },
    };
    const client = await connect(box, context, { answers }, { mode: "passthrough" });
    const repaired = { taskId: "t1", status: "working", ttl: null, ...times };
    assert.deepEqual(await client.result("tasks/get", { taskId: "t1" }), repaired);
    assert.deepEqual((await client.result("tasks/list")).tasks, [repaired]);
    assert.deepEqual(await client.result("tasks/result", { taskId: "t1" }), { content: [text("Done")] });
  });

  scenario("a completion has 100 values at most", async (box, context) => {
    const values = Array.from({ length: 101 }, (_, index) => `v${index}`);
    const client = await connect(box, context, { answers: { "completion/complete": { result: { completion: { values } } } } });
    const ref = { type: "ref/resource", uri: "tenon://s/note://{a}" };
    const { completion } = await client.sdk.complete({ ref, argument: { name: "a", value: "" } });
    assert.deepEqual(completion, { values: values.slice(0, 100), hasMore: true });
  });

  scenario("a result is made to match its output schema, or becomes an error that keeps it", async (box, context) => {
    const replies = {
      matching: { result: samples.structuredResult },
      inText: { result: { content: [text('{"rows":[3]}')] } },
      wrong: { result: { content: [text("Done")], structuredContent: { rows: [-1] } } },
    };
    const definitions = Object.fromEntries(Object.keys(replies).map((name) => [name, { outputSchema: samples.outputSchema }]));
    const { sdk } = await connect(box, context, { answers: toolsThatReply(replies, definitions) }, { mode: "passthrough" });
    await sdk.listTools();
    assert.deepEqual(await sdk.callTool({ name: "matching" }), samples.structuredResult);
    assert.deepEqual((await sdk.callTool({ name: "inText" })).structuredContent, { rows: [3] });
    const wrong = await sdk.callTool({ name: "wrong" });
    assert.ok(wrong.isError);
    assertHas(textOf(wrong), "The tool ran", "/rows/0", "Done", '{"rows":[-1]}');
  });
});

suite("errors", () => {
  const [visitRequired, capabilityMissing] = samples.errors;
  const answers = toolsThatReply({
    visit: { error: visitRequired },
    capability: { error: capabilityMissing },
    odd: { error: { code: "429", message: null, data: { retryAfter: 3 } } },
  });

  for (const mode of Object.keys(MODES)) {
    scenario(`keep their data, ${mode}`, async (box, context) => {
      const client = await connect(box, context, { answers }, { mode });
      const expected = { visit: visitRequired, capability: capabilityMissing, odd: { code: 429, data: { retryAfter: 3 } } };
      for (const [name, { code, data }] of Object.entries(expected)) {
        const { error } = await client.call(name);
        assert.deepEqual([error.code, error.data], [code, data]);
      }
    });

    scenario(`a page to visit reaches a client of 2026-07-28 under a code that it has, ${mode}`, async (box, context) => {
      const { error } = await (await connect(box, context, { answers }, { mode, revision: STATELESS })).call("visit");
      assert.equal(error.code, -32021);
      assert.deepEqual(error.data, { ...visitRequired.data, requiredCapabilities: { elicitation: { url: {} } } });
      assertHas(error.message, samples.visit.url);
    });
  }
});

suite("a server's requests and notifications", () => {
  const capabilities = { elicitation: {}, sampling: {} };

  scenario("a form is put in the words of 2025-06-18, or refused to its server", async (box, context) => {
    const { properties } = samples.form.params.requestedSchema;
    const form = (fields, required) => ({
      ask: { ...samples.form, params: { message: "Who?", requestedSchema: { type: "object", properties: fields, required } } },
    });
    const note = { anyOf: [{ type: "string", format: "uuid" }, { type: "null" }], default: null };
    const answers = toolsThatReply({
      optional: form({ colour: properties.colour, colours: properties.colours, note }),
      required: form({ colours: properties.colours }, ["colours"]),
    });
    const client = await connect(box, context, { answers }, { revision: "2025-06-18", capabilities });
    await client.call("optional");
    assertHas(textOf((await client.call("required")).result), "2025-06-18 has no field such as `colours`");
    assert.deepEqual(
      client.heard.map(({ params }) => params.requestedSchema.properties),
      [{ colour: { type: "string", enum: ["r"], enumNames: ["Red"] }, note: { type: "string" } }],
    );
  });

  scenario("an older client gets a message for each block that is to be sampled", async (box, context) => {
    const params = { messages: [{ role: "user", content: [text("a"), text("b")] }], maxTokens: "5" };
    const answers = toolsThatReply({ t: { ask: { ...samples.sampling, params } } });
    const client = await connect(box, context, { answers }, { revision: "2025-06-18", capabilities });
    await client.call("t");
    assert.deepEqual(client.heard[0].params, { messages: ["a", "b"].map((one) => ({ role: "user", content: text(one) })), maxTokens: 5 });
  });

  scenario("a log level and progress are repaired", async (box, context) => {
    const notify = [
      { method: "notifications/message", params: { level: "WARN", logger: null, data: "Low" } },
      { method: "notifications/progress", params: { progress: "1", total: null } },
    ];
    const client = await connect(box, context, { answers: toolsThatReply({ t: { notify, result: { content: [] } } }) });
    const { id } = await client.call("t");
    assert.deepEqual(
      client.heard.map(({ params }) => params),
      [{ level: "warning", data: "Low" }, { progressToken: id, progress: 1 }],
    );
  });
});
