// The `secret` commands.
import assert from "node:assert/strict";

import { scenario, suite } from "./support/sandbox.mjs";
import { mock } from "./support/servers.mjs";
import { assertHas, assertLacks, CTRL_C } from "./support/text.mjs";

/** The value of the secret `key`, as a server gets it. */
async function delivered(box) {
  const command = box.script("server", `printf %s "$KEY" >'${box.path("seen")}'\nexec '${mock().command}'`);
  await box.use({ m: { command, env: { KEY: "${secret:key}" } } });
  await box.run("test m");
  return box.read("seen");
}

suite("secrets", () => {
  scenario("are set, listed and removed", async (box) => {
    assert.deepEqual(await box.json("secret list"), { secrets: [] });
    assert.deepEqual(await box.json("secret set b", { input: "2" }), { name: "b", stored: true });
    await box.run("secret set a", { input: "1" });
    assert.equal(await box.text("secret"), "a\nb");
    assert.deepEqual(await box.json("secret remove a"), { name: "a", removed: true });
    assertHas((await box.error("secret remove a", 2)).message, "no secret named 'a'");
    assert.deepEqual(await box.json("secret list"), { secrets: ["b"] });
  });

  scenario("lose one final line break on stdin, and nothing else", async (box) => {
    for (const [input, value] of [
      [" plain ", " plain "],
      ["windows\r\n", "windows"],
      ["two\nlines\n\n", "two\nlines\n"],
    ]) {
      await box.run("secret set key", { input });
      assert.equal(await delivered(box), value);
    }
  });

  scenario("are typed unseen on a terminal, where Ctrl-C keeps the old value", async (box) => {
    for (const [keys, status] of [
      ["hunter2\n", 0],
      [`hunter3${CTRL_C}`, 130],
    ]) {
      const prompt = box.terminal("secret set key");
      await prompt.sees(/\(not shown\): /);
      prompt.type(keys);
      assertLacks((await prompt.ends(status)).output, "hunter");
      assert.equal(await delivered(box), "hunter2");
    }
  });

  scenario("are refused on the command line, when empty and when too large", async (box) => {
    assertLacks((await box.run("secret set key hunter2", { status: 2, input: "x" })).output, "hunter2");
    assertHas((await box.error("secret set key", 2, { input: "\n" })).message, "empty");
    assertHas((await box.error("secret set key", 2, { input: "x".repeat(2 ** 20 + 1) })).message, "larger than");
    assert.deepEqual(await box.json("secret list"), { secrets: [] });
  });
});
