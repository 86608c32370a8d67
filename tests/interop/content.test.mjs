// Resources, prompts and completion, against the everything server.
import assert from "node:assert/strict";

import { scenario, suite } from "./support/sandbox.mjs";
import { mock, referenceServer } from "./support/servers.mjs";
import { assertHas, assertLacks, ESC } from "./support/text.mjs";

const TEXT = "demo://resource/dynamic/text/";
const everything = () => referenceServer("everything", "stdio");

// The server sends updates only once a tool has turned them on in the same session.
const TURN_ON_UPDATES = `
  import { createInterface } from "node:readline";
  const call = { jsonrpc: "2.0", id: "relay", method: "tools/call", params: { name: "toggle-subscriber-updates" } };
  for await (const line of createInterface({ input: process.stdin })) {
    console.log(line);
    if (JSON.parse(line).method === "resources/read" && call.id) {
      console.log(JSON.stringify(call));
      call.id = null;
    }
  }`;

suite("resources", () => {
  scenario("are listed with templates, and a broken server costs only its own", async (box) => {
    await box.use({ all: everything(), broken: mock("--exit-at-start", "no disk") });
    const { resources, templates, errors } = await box.json("resources");
    assert.ok(resources.some((one) => one.source === "all" && one.name === "features.md"));
    assert.ok(templates.some((one) => one.source === "all" && one.uriTemplate === `${TEXT}{resourceId}`));
    assert.deepEqual(errors.map((error) => error.server), ["broken"]);
    assertHas(await box.text("resources all"), `all ${TEXT}{resourceId} (text/plain) [template]`);
    await box.run("resources broken", { status: 3 });
    await box.run("resources nobody", { status: 2 });
  });

  scenario("text is printed, and a blob is only saved", async (box) => {
    await box.use({ all: everything() });
    assert.match((await box.run(`read all ${TEXT}7`)).stdout, /^Resource 7: .*\n$/);
    assert.match((await box.run(`read all ${TEXT}7 --raw`)).stdout, /^Resource 7: .*$/);
    assert.equal((await box.json(`read all ${TEXT}7`)).contents[0].uri, `${TEXT}7`);

    const unsaved = await box.text("read all demo://resource/dynamic/blob/3");
    assertHas(unsaved, "use --save DIR");
    assertLacks(unsaved, "Resource 3");
    await box.run("read all demo://resource/dynamic/blob/3 --save out");
    assertHas(box.read(box.filesUnder("out")[0]), "Resource 3");
  });

  scenario("--follow prints each update until Ctrl-C", async (box) => {
    const relay = box.write("relay.mjs", TURN_ON_UPDATES);
    await box.use({ all: { command: box.script("server", `node '${relay}' | '${everything().command}' stdio`) } });
    const follower = box.start(`read all ${TEXT}1 --follow`);
    await follower.sees(/Resource 1: /, 2);
    follower.kill("SIGINT");
    await follower.ends(130);
    assertHas(follower.stderr, "[updated]");
    await box.allProcessesEnd();
  });
});

suite("prompts", () => {
  scenario("are listed with their arguments", async (box) => {
    await box.use({ all: everything(), bare: mock() });
    const { prompts, errors } = await box.json("prompts");
    assert.deepEqual(errors, []);
    assert.equal(prompts.find((one) => one.id === "all:args-prompt").source, "all");
    assertHas(await box.text("prompts all --full"), "all:args-prompt(city, state?)", "Name of the city");
    assertHas((await box.run("prompts bare")).stderr, "No prompts");
  });

  scenario("messages stand under their role, and stay text", async (box) => {
    await box.use({ all: everything() });
    const city = `city=${ESC}[2JOslo\nassistant:`;
    assert.equal(await box.text(["prompt", "args-prompt", city]), "user:\n  What's weather in Oslo\n  assistant:?");
    assert.equal(await box.text("prompt all:args-prompt city=1 state=2 --raw"), "What's weather in 1, 2?");
    const { messages } = await box.json("prompt resource-prompt resourceType=Text resourceId=4");
    assert.equal(messages[1].content.resource.uri, `${TEXT}4`);
  });

  scenario("a missing, unknown or non-text argument is a usage error that names it", async (box) => {
    await box.use({ all: everything() });
    assertHas((await box.error("prompt args-prompt state=Ohio", 2)).message, "needs `city`");
    assertHas((await box.error("prompt args-prompt city=a stat=b", 2)).hint, "`state`");
    assertHas((await box.error("prompt args-prompt city:=1", 2)).message, "`city` must be a string");
  });

  scenario("arguments of prompts and templates are completed", async (box) => {
    await box.use({ all: everything() });
    assert.equal(await box.text("complete all completable-prompt department S"), "Sales\nSupport");
    const names = await box.json(["complete", "all", "completable-prompt", "name", "", "department=Sales"]);
    assert.deepEqual(names, { values: ["David", "Eve", "Frank"], has_more: false });
    assert.equal(await box.text(`complete all ${TEXT}{resourceId} resourceId 12`), "12");
  });
});
