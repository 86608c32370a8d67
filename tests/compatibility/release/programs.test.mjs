// What was compiled with the release runs, as it is, with today's library and command.
// scripts/compat.sh also runs the tests of the example plugins, on the release's builds of them.
import assert from "node:assert/strict";
import { cpSync, realpathSync } from "node:fs";
import { join } from "node:path";

import { statelessRequest } from "../../interop/support/agents.mjs";
import { startGateway } from "../../interop/support/gateway.mjs";
import { callUnattended, signedIn } from "../../interop/support/oauth.mjs";
import { scenario, suite } from "../../interop/support/sandbox.mjs";
import { mock } from "../../interop/support/servers.mjs";
import { assertHas } from "../../interop/support/text.mjs";
import { commandOf, RELEASE, TODAY } from "./builds.mjs";

/** Has the release's program load today's library, with every symbol bound at its start. */
async function useTodaysLibrary(box, program) {
  Object.assign(box.env, { LD_LIBRARY_PATH: join(TODAY, "lib"), LD_BIND_NOW: "1" });
  const { stdout } = await box.spawn("ldd", [program]).ends();
  assertHas(stdout, `libtenon.so.1 => ${join(TODAY, "lib")}/`);
}

suite("the release's", () => {
  scenario("example program runs with today's library", async (box) => {
    const program = join(RELEASE, "bin/embedding");
    await useTodaysLibrary(box, program);
    const run = (args, input, status) => {
      const child = box.spawn(program, args);
      child.closeInput(input);
      return child.ends(status);
    };
    assert.match((await run(["greet", '{"name": "Tenon"}'])).stdout, /input_schema[^]*Hello, Tenon/);
    assertHas((await run(["missing"], "", 1)).stderr, "missing");

    box.configure({ servers: { m: mock() }, approvals: { actions: "ask" } });
    const { stdout, stderr } = await run(["m:request", '{"s": "from the release"}'], "y\ny\n");
    assertHas(stderr, "binary sha256", "Trust it?", "Run m:request");
    assertHas(stdout, "m__echo", "from the release");
  });

  // It uses nearly all of the library's API.
  scenario("command runs with today's library", async (box, context) => {
    box.program = commandOf(RELEASE);
    await useTodaysLibrary(box, box.program);
    await signedIn(box, context);
    await callUnattended(box);

    await box.use({ m: mock() }, { audit: { path: box.path("audit.jsonl") } });
    for (const args of ["list", "config", "status", "info m", "tools", "search text", "doctor", "plugins list"]) await box.json(args);
    const gateway = await startGateway(box);
    const { result } = await statelessRequest(gateway, "tools/call", { name: "m__echo", arguments: { text: "through the gateway" } });
    assertHas(result.content[0].text, "through the gateway");
    await gateway.stop();
    assert.partialDeepStrictEqual((await box.json("audit --summary")).summary, [{ tool: "m:echo", ok: 1 }]);
  });

  // Unlike the examples, they use the vault, the HTTP server and the other services.
  scenario("own plugins run in today's command", async (box, context) => {
    for (const file of ["bin/tenon", "lib/libtenon.so.1"]) cpSync(realpathSync(join(TODAY, file)), box.path(`../mixed/${file}`));
    cpSync(join(RELEASE, "lib/tenon"), box.path("../mixed/lib/tenon"), { recursive: true });
    box.program = commandOf(box.path("../mixed"));
    const { plugins } = await box.json("plugins list");
    assert.ok(plugins.length > 0 && plugins.every(({ directory }) => directory.startsWith(box.root)));

    await signedIn(box, context);
    await callUnattended(box);
    await box.use({ m: mock() });
    await callUnattended(box);
  });
});
