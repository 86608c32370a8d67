// Today's host, and a plugin that was compiled with the header of version 1.
import assert from "node:assert/strict";

import { scenario, suite } from "../interop/support/sandbox.mjs";
import { assertHas } from "../interop/support/text.mjs";
import { FROZEN_SERVER, pluginFolder, report, useFrozenPlugin } from "./frozen-plugin.mjs";

const servers = { s: { source: "frozen", colour: "blue" }, t: { ...FROZEN_SERVER, auth: "frozen" } };

suite("a version 1 plugin", () => {
  scenario("gets all that a source is handed, and is heard", async (box) => {
    await useFrozenPlugin(box, { servers, limits: { max_message_bytes: 123456 } });
    const { stdout, stderr } = await box.run("-v --json call frozen:s:report word=ice");
    assert.partialDeepStrictEqual(JSON.parse(stdout).structuredContent, {
      directory: pluginFolder(box),
      config: { region: "north" },
      name: "frozen:s",
      settings: { colour: "blue" },
      max_message_bytes: 123456,
      params: { name: "report", arguments: { word: "ice" } },
      may_go_on: 1,
    });
    assertHas(stderr, "the frozen plugin is made", "the frozen source is open", "a frozen note");
  });

  scenario("explains a failure", async (box) => {
    await useFrozenPlugin(box, { servers });
    const expected = { stage: "sign-in", message: "it is frozen", hint: "thaw it" };
    assert.partialDeepStrictEqual(await box.error("call frozen:s:fail", 4), expected);
  });

  scenario("carries messages, and supplies and renews credentials", async (box) => {
    await useFrozenPlugin(box, { servers });
    const expected = { url: FROZEN_SERVER.url, revision: "2025-11-25", header: "X-Frozen: POST 0" };
    assert.deepEqual(await report(box, "t:report"), expected);
    assert.equal((await report(box, "t:renew")).header, "X-Frozen: POST 1");
  });

  scenario("passes `tenon plugins check`", async (box) => {
    await useFrozenPlugin(box, {});
    await box.run(["plugins", "check", pluginFolder(box)]);
  });
});
