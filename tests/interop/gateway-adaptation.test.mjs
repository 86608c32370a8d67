// How the gateway adapts names, results, instructions and waits to the agent that a client says it is.
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";

import { Agent, ERAS, textOf, UNGUARDED } from "./support/agents.mjs";
import { startGateway } from "./support/gateway.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { scripted, toolsThatReply } from "./support/scripted.mjs";
import { mock, MOCK_SERVER, mockWithTools, Recording, referenceServer } from "./support/servers.mjs";
import { assertHas, assertLacks } from "./support/text.mjs";

const CLAUDE = { name: "claude-code" };
const CODEX = { name: "codex-mcp-client" };
const ENVELOPE = /<untrusted-content [^>]+>\n([^]*?)\n<\/untrusted-content id="\w+">/g;
const text = (said) => ({ type: "text", text: said });
const unwrapped = (said) => [...said.matchAll(ENVELOPE)].map((match) => match[1]);

suite("structured results", () => {
  const REPLIES = {
    same: { content: [text('{ "b": 2, "a": 1 }')], structuredContent: { a: 1, b: 2 } },
    wrapped: { content: [text("one"), text("two")], structuredContent: { result: ["one", "two"] } },
    more: { content: [text("Found 1 issue")], structuredContent: { issues: [{ key: "T-7" }] } },
    only: { content: [], structuredContent: { a: 1 } },
  };
  const useReplies = (box) => {
    const replies = Object.entries(REPLIES).map(([name, result]) => [name, { result }]);
    return box.use({ s: scripted(box, "s", { answers: toolsThatReply(Object.fromEntries(replies)) }) });
  };

  for (const era of ERAS) {
    scenario(`reach a ${era} agent that would read only them as wrapped text, said once`, async (box, t) => {
      await useReplies(box);
      const agent = await Agent.connect(box, t, { era, ...CLAUDE, ...(await startGateway(box)) });
      const said = {};
      for (const name of Object.keys(REPLIES)) {
        const result = await agent.call(`s__${name}`);
        assert.equal(result.structuredContent, undefined);
        said[name] = unwrapped(textOf(result));
      }
      assert.deepEqual(said, {
        same: ['{ "b": 2, "a": 1 }'],
        wrapped: ["one", "two"],
        more: ["Found 1 issue", '{"issues":[{"key":"T-7"}]}'],
        only: ['{"a":1}'],
      });
    });
  }

  scenario("stay for a program that is only named after an agent", async (box, t) => {
    await useReplies(box);
    const gateway = await startGateway(box);
    const getsThem = async (name) => {
      const agent = await Agent.connect(box, t, { ...gateway, name });
      return "structuredContent" in (await agent.call("s__more"));
    };
    for (const name of ["codex-report-script", "opencode-stats", "claude-code-usage"]) assert.ok(await getsThem(name), name);
    for (const name of ["opencode", "codex-mcp-client (via mcp-remote 0.1.29)"]) assert.ok(!(await getsThem(name)), name);
  });

  scenario("stay for any other client, unless --agent says otherwise", async (box, t) => {
    await useReplies(box);
    const program = await Agent.connect(box, t);
    assert.deepEqual((await program.call("s__more")).structuredContent, REPLIES.more.structuredContent);
    const named = await Agent.connect(box, t, { args: ["--agent", "codex"] });
    assert.equal((await named.call("s__more")).structuredContent, undefined);
    assertHas((await box.run("serve --agent nobody", { status: 2 })).stderr, "claude-code");
  });
});

suite("a long result", () => {
  const FILE = Array.from({ length: 12_000 }, (_, line) => `línea ${line}`).join("\n");

  for (const [name, mostBytes, mostLines] of [
    ["codex-mcp-client", 11_900, Infinity],
    ["claude-code", 50_000, Infinity],
    ["gemini-cli-mcp-client", 40_000, Infinity],
    ["opencode", 51_200, 2000],
    ["agent", 51_600, Infinity],
  ]) {
    scenario(`comes to ${name} in parts that it keeps whole, and that add up to it`, async (box, t) => {
      const path = box.write("docs/long.txt", FILE);
      await box.use({ files: referenceServer("filesystem", box.path("docs")) });
      const agent = await Agent.connect(box, t, { name });
      let read = "";
      for (let part = await agent.text("files__read_text_file", { path }); part; ) {
        assert.ok(Buffer.byteLength(part) <= mostBytes && part.split("\n").length <= mostLines);
        read += unwrapped(part).join("");
        const [, left, next] = part.match(/\[(\d+) more bytes\. For them, call read_more with (\{.*\})\.\]$/) ?? [];
        assert.equal(Number(left ?? 0), Buffer.byteLength(FILE) - Buffer.byteLength(read));
        part = next && (await agent.text("read_more", JSON.parse(next)));
      }
      assert.equal(read, FILE);
    });
  }
});

scenario("a long definition comes in parts too", async (box, t) => {
  const description = "Mind the gap. ".repeat(1200);
  await box.use({ m: mockWithTools([{ name: "run", description, inputSchema: { type: "object" } }]) });
  const agent = await Agent.connect(box, t, { ...CODEX, args: ["--mode", "search"] });
  const [, first, next] = (await agent.text("load_tool", { name: "m__run" })).match(/^(.*)\n.*read_more with (\{.*\})/);
  const rest = await agent.text("call_read_only_tool", { name: "read_more", arguments: JSON.parse(next) });
  assert.equal(JSON.parse(first + rest).description, description);
});

suite("a long name", () => {
  const SERVER = "the_issue_tracker_of_the_company";
  const TOOLS = ["list_all_comments_of_an_issue", "list_all_comments_of_an_issue_by_their_author_and_by_date", "get"];

  scenario("fits both Cline's extension and its CLI", async (box, t) => {
    await box.use({ [SERVER]: mockWithTools(TOOLS) }, UNGUARDED);
    for (const name of ["Cline", "@cline/core"]) {
      const names = await (await Agent.connect(box, t, { name })).toolNames();
      assert.deepEqual(names.filter((tool) => `tenon__${tool}`.length > 64), [], name);
    }
  });

  scenario("leaves room for the agent's prefix, and still calls its tool", async (box, t) => {
    await box.use({ [SERVER]: mockWithTools(TOOLS) }, UNGUARDED);
    const gateway = await startGateway(box);
    const [claude, other] = [await Agent.connect(box, t, { ...gateway, ...CLAUDE }), await Agent.connect(box, t, gateway)];
    const names = (await claude.toolNames()).slice(0, 3);
    assert.deepEqual(names.filter((name) => `mcp__tenon__${name}`.length > 64), []);
    for (const [index, name] of names.entries()) assert.equal(await claude.text(name), `ran ${TOOLS[index]}`);
    assert.equal(names[2], `${SERVER}__get`);
    assert.equal((await other.toolNames())[0], `${SERVER}__${TOOLS[0]}`);

    box.amend({ approvals: { deny: [names[0]] } });
    const later = await Agent.connect(box, t, CLAUDE);
    for (const name of [names[0], `${SERVER}__${TOOLS[0]}`]) assertHas(await later.failure(name), "approvals.deny");
  });
});

suite("a slow server", () => {
  /** It starts once the file `go` is there. */
  const gated = (box) => ({ command: box.script("../gated", `until [ -e ${box.path("go")} ]; do sleep 0.05; done; exec ${MOCK_SERVER}`) });

  scenario("is waited for past list_wait by an agent that lists only once", async (box, t) => {
    await box.use({ slow: gated(box) });
    const connecting = Agent.connect(box, t, CODEX);
    await delay(6000);
    box.write("go", "");
    const names = await (await connecting).toolNames();
    assert.ok(names.includes("slow__echo") && !names.includes("search_tools"), String(names));
  });

  scenario("is not waited for past a list_wait that the user has lowered", async (box, t) => {
    await box.use({ slow: gated(box) }, { gateway: { list_wait: 0.05 } });
    const opener = setTimeout(() => box.write("go", ""), 10_000);
    const names = await (await Agent.connect(box, t, CODEX)).toolNames();
    clearTimeout(opener);
    assert.ok(!names.includes("slow__echo") && names.includes("search_tools"), String(names));
  });

  scenario("is starting, not failed", async (box, t) => {
    await box.use({ slow: gated(box) }, { gateway: { list_wait: 0.05 } });
    const agent = await Agent.connect(box, t);
    assert.equal((await agent.json("tenon_status")).servers[0].state, "starting");
  });

  scenario("that missed such an agent's list can be found and called later", async (box, t) => {
    box.configure({ ...UNGUARDED, servers: { m: mock() } });
    const agent = await Agent.connect(box, t, CODEX);
    assertHas(String(await agent.toolNames()), "search_tools", "call_tool");
    await agent.seesToolsChange(() => box.trust("m"), () => true);
    assertHas(await agent.text("search_tools", { query: "echo" }), "m__echo");
    assert.equal(await agent.text("call_tool", { name: "m__echo", arguments: { text: "late" } }), "late");
  });
});

suite("instructions", () => {
  const instructing = (box, name, instructions) => scripted(box, name, { instructions, answers: toolsThatReply({}) });

  for (const era of ERAS) {
    scenario(`reach the first ${era} session`, async (box, t) => {
      await box.use({ a: instructing(box, "a", "Be brief."), b: instructing(box, "b") });
      assert.equal((await Agent.connect(box, t, { era })).client.getInstructions(), "# a\n\nBe brief.");
    });
  }

  scenario("share an agent's limit, and say how to get the rest", async (box, t) => {
    const long = `${"Mind the gap. ".repeat(600)}The end.`;
    await box.use({ a: instructing(box, "a", long), b: instructing(box, "b", long), c: instructing(box, "c", "Be brief.") });
    const agent = await Agent.connect(box, t, CLAUDE);
    const given = agent.client.getInstructions();
    assert.ok(given.length <= 4096, String(given.length));
    assertHas(given, "Tools of these servers: a, b, c.\n", "# a\n\nMind the gap.", "# b\n\nMind the gap.", "# c\n\nBe brief.");
    assert.equal(await agent.text("read_more", JSON.parse(given.match(/read_more with (\{.*?\})/)[1])), long);
  });

  scenario("name the servers in search mode, whose tools an agent must not defer", async (box, t) => {
    await box.use({ jira: { ...mock(), description: "Our issues" }, wiki: mock() });
    const agent = await Agent.connect(box, t, { ...CLAUDE, args: ["--mode", "search"] });
    assertHas(agent.client.getInstructions(), "Tools of these servers: jira, wiki. Find one with search_tools", "\n- jira: Our issues");
    const { tools } = await agent.listing();
    assert.deepEqual(tools.map((tool) => tool._meta["anthropic/alwaysLoad"]), [true, true, true, true]);
  });
});

suite("an approval that nobody answers", () => {
  scenario("stops only the tools under approvals.ask", async (box, t) => {
    await box.use({ m: mockWithTools(["launch", "land"]) }, { approvals: { ask: ["m:launch"] } });
    const agent = await Agent.connect(box, t);
    assertHas(await agent.failure("m__launch"), "it needs approval");
    assertHas(await agent.text("m__land"), "ran land");
    assert.deepEqual((await box.json("config")).approvals, { ask: ["m:launch"] });
  });

  for (const era of ERAS) {
    scenario(`is not called a no to a ${era} agent`, async (box, t) => {
      await box.use({ m: mockWithTools(["launch"]) }, { approvals: { actions: "ask" } });
      const agent = await Agent.connect(box, t, { era, answers: { "elicitation/create": () => ({ action: "cancel" }) } });
      const told = await agent.failure("m__launch");
      assertHas(told, "nobody answered");
      assertLacks(told, "the answer was no");
    });
  }
});

suite("arguments in quotes", () => {
  const inputSchema = {
    type: "object",
    properties: {
      filter: { $ref: "#/$defs/filter" },
      ids: { anyOf: [{ type: "array", items: { type: "integer" } }, { type: "null" }] },
      query: { type: "string" },
      either: { type: ["object", "string"] },
      anything: {},
      count: { type: "integer" },
    },
    $defs: { filter: { type: "object", properties: { open: { type: "boolean" }, name: { type: "string" } } } },
  };

  scenario("are judged by the repaired schema, and through escaped references", async (box, t) => {
    const properties = {
      o: { type: "dict" },
      n: { type: "int" },
      l: { type: "list" },
      s: { type: ["str", "null"] },
      r: { $ref: "#/$defs/a~1b%20c" },
    };
    const odd = { type: "object", properties, $defs: { "a/b c": { type: "integer" } } };
    const seen = new Recording(box);
    await box.use({ m: seen.of(mockWithTools([{ name: "find", inputSchema: odd }])) });
    await (await Agent.connect(box, t)).text("m__find", { o: '{"a":1}', n: "5", l: '["a"]', s: "null", r: "7" });
    assert.deepEqual(seen.received("tools/call")[0].params.arguments, { o: { a: 1 }, n: 5, l: ["a"], s: "null", r: 7 });
  });

  scenario("are unquoted only where the schema allows no string, before the audit", async (box, t) => {
    const seen = new Recording(box);
    const audit = { path: box.path("audit.jsonl"), arguments: true };
    await box.use({ m: seen.of(mockWithTools([{ name: "find", inputSchema }])) }, { audit });
    const unchanged = { query: '{"a":1}', either: "{}", anything: "[1]", count: "1.5", unknown: "{}" };
    const quoted = { ...unchanged, filter: '{"open": "true", "name": "7"}', ids: '[1, "2"]' };
    const meant = { ...unchanged, filter: { open: true, name: "7" }, ids: [1, 2] };
    await (await Agent.connect(box, t)).text("m__find", quoted);
    await (await Agent.connect(box, t, { args: ["--passthrough", "m"] })).text("find", quoted);
    assert.deepEqual(seen.received("tools/call").map(({ params }) => params.arguments), [meant, quoted]);
    assert.deepEqual(JSON.parse(box.read("audit.jsonl").split("\n")[0]).arguments, meant);
  });
});
