// Whatever a server sends, what leaves the gateway is valid. The servers here send seeded mutations of valid messages,
// and StrictClient fails on the first message that its revision's schema or the TypeScript SDK 1.x refuses.
// VALIDITY_SEED and VALIDITY_CASES make another or a longer run.
import assert from "node:assert/strict";

import * as samples from "../fixtures/protocol-samples.mjs";
import { UNGUARDED } from "./support/agents.mjs";
import { Mutator } from "./support/mutation.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { scripted, toolsThatReply } from "./support/scripted.mjs";
import { LAST_HANDSHAKE, REVISIONS, STATELESS } from "./support/servers.mjs";
import { StrictClient } from "./support/strict-client.mjs";
import { assertFitForModels } from "./support/validity.mjs";

const SEED = Number(process.env.VALIDITY_SEED ?? 1);
const CASES = Number(process.env.VALIDITY_CASES ?? 25);

const numbered = (prefix, make, count = CASES) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${prefix}${index}`, make(`${prefix}${index}`)]));

/** Mutated items, whose last is whole. */
function listOf(mutator, sample, key) {
  const items = numbered("item", (name) => mutator.mutated({ ...sample, [key]: name }), 3 * CASES);
  return [...Object.values(items), null, { ...sample, [key]: "whole" }];
}

function questionsFor(revision) {
  if (revision < "2025-06-18") return [samples.sampling];
  return [samples.sampling, samples.form, { method: "elicitation/create", params: samples.visit }];
}

function oddServer(mutator, revision, clientRevision) {
  const mutatedParams = ({ method, params }) => ({ method, params: mutator.mutated(params) });
  const replies = (method, sample) =>
    Object.fromEntries(Object.keys(numbered("n", String)).map((name) => [`${method} ${name}`, { result: mutator.mutated(sample) }]));
  const asking = () => {
    const ask = mutatedParams(mutator.pick(questionsFor(clientRevision)));
    return revision === STATELESS ? { result: { resultType: "input_required", inputRequests: { ask } } } : { ask };
  };
  const structured = numbered("structured", () => ({ result: mutator.mutated(samples.structuredResult) }));
  const calls = {
    ...numbered("content", () => ({ result: mutator.mutated(samples.callResult) })),
    ...structured,
    ...numbered("error", () => ({ error: mutator.mutated(mutator.pick(samples.errors)) })),
    ...numbered("notify", () => ({ notify: samples.notifications.map(mutatedParams), result: { content: [] } })),
    ...numbered("ask", asking),
  };
  const answers = {
    ...toolsThatReply(calls, numbered("structured", () => ({ outputSchema: samples.outputSchema }))),
    ...replies("prompts/get", samples.promptResult),
    ...replies("resources/read", samples.readResult),
    ...replies("completion/complete", samples.completionResult),
    "logging/setLevel": { result: {} },
    "prompts/list": {
      result: { prompts: [...Object.values(numbered("n", (name) => ({ name }))), ...listOf(mutator, samples.prompt, "name")] },
    },
    "resources/list": { result: { resources: listOf(mutator, samples.resource, "uri") } },
    "resources/templates/list": { result: { resourceTemplates: listOf(mutator, samples.template, "uriTemplate") } },
  };
  answers["tools/list"].result.tools.push(...listOf(mutator, samples.tool, "name"));
  const serverInfo = mutator.mutated({ name: "odd", version: "1", title: "Odd", icons: samples.tool.icons });
  return { calls: Object.keys(calls), script: { revision, serverInfo, answers } };
}

function decline(client, name, { inputRequests, requestState }) {
  const inputResponses = Object.fromEntries(Object.keys(inputRequests).map((key) => [key, { action: "decline" }]));
  return client.request("tools/call", { name, requestState, inputResponses });
}

async function exercise(client, calls, isMerged) {
  const named = (name) => (isMerged ? `s__${name}` : name);
  const located = (uri) => (isMerged ? `tenon://s/${uri}` : uri);

  const { tools } = await client.result("tools/list");
  assert.ok(tools.some(({ name }) => name === named("whole")));
  if (isMerged) for (const { inputSchema } of tools) assertFitForModels(inputSchema);
  assert.equal((await client.result("prompts/list")).prompts.at(-1).name, named("whole"));
  assert.equal((await client.result("resources/list")).resources.at(-1).uri, located("whole"));
  assert.equal((await client.result("resources/templates/list")).resourceTemplates.at(-1).uriTemplate, located("whole"));

  // The SDK compiles every output schema of a list, and holds each result against its tool's.
  await client.sdk?.listTools();
  await client.sdk?.setLoggingLevel("debug");
  for (const name of calls) {
    if (name.startsWith("structured")) await client.sdk?.callTool({ name: named(name) });
    const mayFail = name.startsWith("error") || name.startsWith("ask");
    const { result, error } = await client.request("tools/call", { name: named(name) });
    assert.ok(result ?? mayFail, JSON.stringify(error));
    if (result?.requestState) await decline(client, named(name), result);
  }
  for (const name of Object.keys(numbered("n", String))) {
    await client.result("prompts/get", { name: named(name) });
    await client.result("resources/read", { uri: located(name) });
    const ref = { type: "ref/prompt", name: named(name) };
    await client.result("completion/complete", { ref, argument: { name: "a", value: "" } });
  }
  assert.ok(client.heard.some(({ method }) => method === "notifications/progress"));
  assert.ok(client.heard.some(({ method }) => method === "notifications/message"));
}

suite(`mutated messages, from the seed ${SEED}`, () => {
  const setUps = REVISIONS.flatMap((revision, index) => [
    [revision, index % 2 ? STATELESS : LAST_HANDSHAKE, "merged"],
    [revision, LAST_HANDSHAKE, "passthrough"],
    ...(revision >= LAST_HANDSHAKE ? [[revision, STATELESS, "passthrough"]] : []),
  ]);
  for (const [index, [revision, serverRevision, mode]] of setUps.entries()) {
    scenario(`from ${serverRevision} to ${revision}, ${mode}`, async (box, context) => {
      const { calls, script } = oddServer(new Mutator(SEED * 100 + index), serverRevision, revision);
      await box.use({ s: scripted(box, "s", script) }, { ...UNGUARDED, gateway: { list_wait: 60 } });
      const client = await StrictClient.connect(box, context, revision, {
        args: mode === "merged" ? [] : ["--passthrough", "s"],
        capabilities: { sampling: { tools: {} }, ...(revision >= "2025-06-18" && { elicitation: { form: {}, url: {} } }) },
      });
      await exercise(client, calls, mode === "merged");
    });
  }

  scenario("schemas in each provider's format", async (box) => {
    const mutator = new Mutator(SEED);
    const tools = Object.values(numbered("t", (name) => ({ name, inputSchema: mutator.mutated(samples.schema) }), 4 * CASES));
    await box.use({ s: scripted(box, "s", { answers: { "tools/list": { result: { tools } } } }) });
    const formats = {
      anthropic: (all) => all.map((tool) => tool.input_schema),
      openai: (all) => all.map((tool) => tool.function.parameters),
      gemini: ([all]) => all.functionDeclarations.map((tool) => tool.parametersJsonSchema),
    };
    for (const [format, schemasOf] of Object.entries(formats)) {
      const schemas = schemasOf(JSON.parse(await box.text(["tools", "s", "--format", format])));
      assert.equal(schemas.length, tools.length);
      schemas.forEach(assertFitForModels);
    }
  });

  scenario("an output schema stays only if JavaScript compiles its pattern", async (box, context) => {
    const mutator = new Mutator(SEED);
    const pieces = "a z é - ^ $ | . * + ? ( (?: (?= (?<n> ) [ [^ ] { } {2} {3,1} \\ \\- \\_ \\d \\b \\. \\p{L} \\u00e9 \\x4".split(" ");
    const patterns = numbered("t", () => Array.from({ length: 1 + mutator.below(5) }, () => mutator.pick(pieces)).join(""), 20 * CASES);
    const tools = Object.entries(patterns).map(([name, pattern]) => ({
      name,
      inputSchema: { type: "object" },
      outputSchema: { type: "object", properties: { a: { pattern } } },
    }));
    await box.use({ s: scripted(box, "s", { answers: { "tools/list": { result: { tools } } } }) });
    const client = await StrictClient.connect(box, context, LAST_HANDSHAKE, { args: ["--passthrough", "s"] });
    const compiles = (pattern) => {
      try {
        return Boolean(new RegExp(pattern, "u"));
      } catch {
        return false;
      }
    };
    const listed = (await client.result("tools/list")).tools;
    assert.equal(listed.length, tools.length);
    for (const { name, outputSchema } of listed) assert.equal(Boolean(outputSchema), compiles(patterns[name]), patterns[name]);
  });
});
