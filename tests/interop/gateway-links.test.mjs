// Which links in results the gateway turns into its own URIs.
import assert from "node:assert/strict";

import { Agent, UNGUARDED } from "./support/agents.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { scripted, toolsThatReply } from "./support/scripted.mjs";

const link = (uri) => ({ type: "resource_link", uri, name: "a link" });
const giving = (uris) => toolsThatReply({ links: { result: { content: uris.map(link) } } });
const urisFrom = async (agent) => (await agent.call("s__links")).content.map(({ uri }) => uri);

suite("links through the gateway", () => {
  scenario("a web link stays, unless the server lists it as its own resource", async (box, context) => {
    const open = ["https://files.example/a.pdf", "HTTP://files.example/b", "data:,c", "https://wiki.example/other/1"];
    const own = ["https://wiki.example/home", "https://wiki.example/pages/7/text", "note://first", "file:///srv/a"];
    const answers = {
      ...giving([...open, ...own]),
      "resources/list": { result: { resources: [{ uri: own[0], name: "home" }] } },
      "resources/templates/list": {
        result: { resourceTemplates: [{ uriTemplate: "https://wiki.example/pages/{id}/text", name: "page" }] },
      },
      [`resources/read ${own[1]}`]: { result: { contents: [{ uri: own[1], text: "seven" }] } },
      "prompts/list": { result: { prompts: [{ name: "p" }] } },
      "prompts/get": { result: { messages: [open[0], own[0]].map((uri) => ({ role: "user", content: link(uri) })) } },
    };
    await box.use({ s: scripted(box, "s", { answers }) }, UNGUARDED);
    const agent = await Agent.connect(box, context);

    assert.deepEqual(await urisFrom(agent), [...open, ...own.map((uri) => `tenon://s/${uri}`)]);
    assert.equal((await agent.client.readResource({ uri: `tenon://s/${own[1]}` })).contents[0].text, "seven");
    const { messages } = await agent.client.getPrompt({ name: "s__p" });
    assert.deepEqual(
      messages.map(({ content }) => content.uri),
      [open[0], `tenon://s/${own[0]}`],
    );
  });

  scenario("a server with no resources keeps its links, but can't point at another's", async (box, context) => {
    const answers = giving(["https://files.example/a.pdf", "file:///srv/shot.png", "tenon://other/note://first"]);
    await box.use({ s: scripted(box, "s", { capabilities: { tools: {} }, answers }) }, UNGUARDED);
    assert.deepEqual(await urisFrom(await Agent.connect(box, context)), [
      "https://files.example/a.pdf",
      "file:///srv/shot.png",
      "tenon://s/tenon://other/note://first",
    ]);
  });
});
