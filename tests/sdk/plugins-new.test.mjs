// `tenon plugins new`, run from the build tree.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";

import { scenario } from "../interop/support/sandbox.mjs";

scenario("it fills in the name, prints the next steps, and finds the build tree's SDK", async (box) => {
  const steps = await box.text("plugins new acme.tools --kind Source");
  assert.match(steps, /cmake -B build[^]*plugins install build\/plugins\/acme\.tools[^]*acme\.tools: true[^]*review/);
  for (const file of box.filesUnder("acme.tools")) assert.doesNotMatch(box.read(file), /my-plugin|path\/to\/sdk/);
  assert.equal(box.read("acme.tools/.gitignore"), "build/\n");

  await box.spawn("cmake", ["-B", "build", "-G", "Ninja"], { cwd: "acme.tools" }).ends();
  assert.equal(JSON.parse(box.read("acme.tools/build/plugins/acme.tools/plugin.json")).name, "acme.tools");
});

scenario("it answers in JSON", async (box) => {
  const expected = { name: "mine", kind: "auth", directory: box.path("mine") };
  assert.deepEqual(await box.json("plugins new mine --kind auth"), expected);
});

scenario("it overwrites nothing", async (box) => {
  box.write("folder/plugin.cpp", "kept");
  box.write("file", "kept");
  for (const name of ["folder", "file"]) {
    assert.match((await box.error(`plugins new ${name} --kind auth`, 2)).message, /already exists/);
  }
  assert.deepEqual(box.filesUnder(".").map(box.read, box), ["kept", "kept"]);
});

scenario("a bad name or kind is explained, and nothing is written", async (box) => {
  for (const name of ["", "Mine", "a b", "../up", "a/b", "a--b", "a..b", "a-", "a.", "1a", "é", "a".repeat(65)]) {
    assert.match((await box.error(["plugins", "new", name, "--kind", "auth"], 2)).message, /cannot be/);
  }
  assert.match((await box.error("plugins new stdio --kind source", 2)).message, /taken by/);
  assert.match((await box.error("plugins new oauth --kind auth", 2)).message, /taken by/);
  assert.match((await box.error("plugins new none --kind auth", 2)).message, /no auth/);
  assert.match((await box.error("plugins new mine", 2)).message, /--kind is missing/);
  assert.match((await box.error("plugins new mine --kind tool", 2)).hint, /transport.*auth.*source/);
  assert.deepEqual(readdirSync(box.work), []);
});
