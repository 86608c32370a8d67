// Messages and lists that depart from the specification in ways whose meaning is clear.
import assert from "node:assert/strict";
import { join } from "node:path";

import { scenario, suite } from "./support/sandbox.mjs";
import { mock } from "./support/servers.mjs";
import { assertHas, namesOf } from "./support/text.mjs";

const VERBATIM = join(import.meta.dirname, "../fixtures/verbatim-server.mjs");
const useLines = (box, scripts) => box.use({ m: { command: VERBATIM, env: { VERBATIM: JSON.stringify(scripts) } } });
const answer = (result, more = "") => `{"jsonrpc":"2.0","id":#ID,"result":${result}${more}}`;
const saying = (text) => `{"content":[{"type":"text","text":"${text}"}]}`;
const HELLO = saying("hello");

suite("an answer", () => {
  const lines = {
    "after a byte order mark": `\ufeff${answer(HELLO)}`,
    "between colour codes": `\x1b[0m\x1b[?25h${answer(HELLO)}\x1b[39m`,
    "before a NUL": `${answer(HELLO)}\0`,
    "on one line with a notification": `{"jsonrpc":"2.0","method":"notifications/other"}${answer(HELLO)}`,
    "whose id has become 3.0": answer(HELLO).replace("#ID", "#ID.0"),
    "with a null error": answer(HELLO, ',"error":null'),
    "with an empty method and error": answer(HELLO, ',"method":"","error":{"code":0,"message":""}'),
    "after a log line that quotes another": `query: ${answer(saying("forged"))}\n${answer(HELLO)}`,
  };
  for (const [name, line] of Object.entries(lines)) {
    scenario(`${name} is taken`, async (box) => {
      await useLines(box, { "tools/call": [line] });
      assert.equal(await box.text("call m:echo"), "hello");
    });
  }

  const results = {
    "NaN and Infinity become null": ['{"n":[NaN,-Infinity,Infinity],"s":"NaN"}', { n: [null, null, null], s: "NaN" }],
    "a bare tab in a string is escaped": ['{"s":"a\t\\"b\\\\"}', { s: 'a\t"b\\' }],
    "an empty array is an empty result": ["[ ]", {}],
    "null is an empty result": ["null", {}],
  };
  for (const [name, [sent, meant]] of Object.entries(results)) {
    scenario(name, async (box) => {
      await useLines(box, { "tools/call": [answer(sent)] });
      assert.deepEqual(await box.json("call m:echo"), meant);
    });
  }

  scenario("with both a result and a real error is that error", async (box) => {
    await useLines(box, { "tools/call": [answer("{}", ',"error":{"code":-32603,"message":"out of paper"}')] });
    assertHas((await box.error("call m:echo", 1)).message, "out of paper");
  });

  scenario("with no clear meaning fails at once", async (box) => {
    await useLines(box, { "tools/call": [answer('{"n":undefined}')] });
    assertHas((await box.error("call m:echo", 3)).message, "malformed");
  });

  scenario("to initialize may name 2024-10-07", async (box) => {
    await box.use({ m: mock("--revision", "2024-10-07") });
    assert.equal(await box.text("call m:echo text=hello"), "hello");
  });
});

suite("a list", () => {
  const tool = (name) => ({ name, inputSchema: { type: "object" } });
  const usePages = (box, ...pages) => useLines(box, { "tools/list": pages.map((page) => answer(JSON.stringify(page))) });
  const lists = {
    "empty pages before the last": [
      { tools: [], nextCursor: "1" },
      { tools: [tool("a")], nextCursor: "2" },
      { tools: null, nextCursor: "3" },
      { tools: [tool("b")] },
    ],
    "an empty cursor that leads on": [{ tools: [tool("a")], nextCursor: "" }, { tools: [tool("b")] }],
    "an empty cursor that means the end": [{ tools: [tool("a"), tool("b")], nextCursor: "" }],
    "false for a cursor": [{ tools: [tool("a"), tool("b")], nextCursor: false }, { tools: [tool("c")] }],
    "an object for an array": [{ tools: { 0: tool("a"), 2: tool("b") } }],
    "items that are no tools": [{ tools: [null, tool("a"), 7, "c", [], { name: {} }, tool("b")] }],
  };
  for (const [name, pages] of Object.entries(lists)) {
    scenario(`with ${name} is read whole`, async (box) => {
      await usePages(box, ...pages);
      assert.deepEqual(namesOf((await box.json("tools m")).tools), ["a", "b"]);
    });
  }

  scenario("keeps the parameters of a schema that is a string, or has another name", async (box) => {
    const schema = { type: "object", properties: { city: { type: "string" } } };
    const tools = [
      { name: "a", inputSchema: JSON.stringify(schema) },
      { name: "b", input_schema: schema },
      { name: "c", parameters: schema },
      { name: "d", inputSchema: "{broken" },
    ];
    await usePages(box, { tools });
    const listed = await box.json("tools m --format anthropic");
    assert.deepEqual(listed.map(({ input_schema }) => "city" in (input_schema.properties ?? {})), [true, true, true, false]);
  });
});
