// Servers that others wrote.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { PIXEL_PNG } from "../fixtures/pixel.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { LAST_HANDSHAKE, referenceServer, sdkServer, STATELESS } from "./support/servers.mjs";
import { assertHas, assertLacks, CTRL_C, namesOf } from "./support/text.mjs";
import { until } from "./support/wait.mjs";

suite("the reference servers", () => {
  scenario("everything: typed arguments, structured content, progress and an image", async (box) => {
    await box.use({ all: referenceServer("everything", "stdio") });
    assertHas(await box.text("call all:get-sum a=2 b=40.5"), "42.5");

    const weather = await box.json("call all:get-structured-content location=Chicago");
    assert.deepEqual(weather.structuredContent, JSON.parse(weather.content[0].text));

    assertHas(await box.text("call all:trigger-long-running-operation duration=0.2 steps=2"), "completed");

    await box.run("call all:get-tiny-image --save images");
    const [image] = box.filesUnder("images");
    assert.equal(readFileSync(image).toString("latin1", 1, 4), "PNG");
  });

  scenario("filesystem: writes and reads inside its folder, and refuses outside it", async (box) => {
    await box.use({ files: referenceServer("filesystem", box.folder("docs")) });
    const note = box.path("docs/née note.txt");
    const text = "first line\nzweite Zeile: größer, 你好 🙂\n";

    await box.run(["call", "files:write_file", `path=${note}`, `content=${text}`]);
    assert.equal(box.read(note), text);
    assert.equal((await box.run(["call", "files:read_text_file", `path=${note}`])).stdout, text);

    const outside = box.write("outside.txt", "kept out");
    const refusal = await box.run(["call", "files:read_text_file", `path=${outside}`], { status: 1 });
    assertHas(refusal.output, "Access denied");
  });

  scenario("memory: what one run stores, the next finds", async (box) => {
    await box.use({ memory: { ...referenceServer("memory"), env: { MEMORY_FILE_PATH: box.path("graph.jsonl") } } });
    const entities = [{ name: "mortise", entityType: "joint", observations: ["takes a tenon"] }];
    await box.run(["call", "memory:create_entities", `entities:=${JSON.stringify(entities)}`]);
    const found = await box.json("call memory:search_nodes query=tenon");
    assert.deepEqual(found.structuredContent.entities, entities);
  });

  scenario("sequential-thinking: takes numbers and a flag, and its stderr reaches the log", async (box) => {
    await box.use({ think: referenceServer("sequential-thinking") });
    const { structuredContent } = await box.json(
      "call think:sequentialthinking thought=measure-twice thoughtNumber=1 totalThoughts=3 nextThoughtNeeded=false",
    );
    assert.equal(structuredContent.totalThoughts, 3);
    assert.equal(structuredContent.nextThoughtNeeded, false);
    assertHas(await box.text("logs think"), "measure-twice");
  });

  // Its tools would call GitHub, so it is only listed.
  scenario("github: a server of revision 2024-11-05 is listed", async (box) => {
    await box.use({ github: referenceServer("github") });
    assertHas(await box.text("info github"), "2024-11-05", "github-mcp-server");
    assert.ok(namesOf((await box.json("tools github")).tools).includes("search_repositories"));
  });

  scenario("servers of both eras form one catalog", async (box) => {
    await box.use({ files: referenceServer("filesystem", box.work), sdk: sdkServer("stateless") });
    const { tools, errors } = await box.json("tools");
    assert.deepEqual(errors, []);
    assertHas(tools.map((tool) => tool.id).join(" "), "files:read_text_file", "sdk:echo");
  });
});

for (const [era, revision] of Object.entries({ stateless: STATELESS, handshake: LAST_HANDSHAKE })) {
  suite(`the SDK's server that speaks only ${revision}`, () => {
    scenario("introduces itself and answers calls", async (box) => {
      await box.use({ sdk: sdkServer(era) });
      assertHas(await box.text("info sdk"), revision, "sdk-server", "Built on the TypeScript SDK.");
      assert.equal(await box.text("call sdk:echo text=123"), "123");
      assert.equal(await box.text("call sdk:add_tool name=extra"), "added");

      await box.run("call sdk:image --save out");
      assert.deepEqual(readFileSync(box.filesUnder("out")[0]), PIXEL_PNG);
    });

    scenario("its log messages are kept, and stay out of the result", async (box) => {
      await box.use({ sdk: sdkServer(era) });
      assertLacks(await box.text("call sdk:log text=disk-is-filling"), "disk-is-filling");
      assertHas(await box.text("logs sdk"), "disk-is-filling");
    });

    scenario("its progress shows on a terminal", async (box) => {
      await box.use({ sdk: sdkServer(era) });
      await box.terminal("call sdk:progress steps=10000 ms=50").sees(/step \d+/);
    });

    scenario("Ctrl-C cancels the call at the server", async (box) => {
      await box.use({ sdk: sdkServer(era) });
      const terminal = box.terminal(["call", "sdk:wait", `file=${box.path("state")}`]);
      await until("the call to arrive", () => box.read("state") === "waiting");
      terminal.type(CTRL_C);
      await terminal.ends(130);
      await box.allProcessesEnd();
      assert.equal(box.read("state"), "cancelled");
    });
  });
}
