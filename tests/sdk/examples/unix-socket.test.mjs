import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { it } from "node:test";

import { scenario, suite } from "../../interop/support/sandbox.mjs";
import { mock, sdkServer } from "../../interop/support/servers.mjs";
import { builtPlugin, listen, startBehind, useExamples } from "./support.mjs";

const use = (box, url, settings) => useExamples(box, { "unix-socket": true }, { u: { url } }, settings);

/** Puts a stdio server behind a socket, and makes that the server `u`. */
async function serve(box, context, behind, settings) {
  const server = createServer((socket) => {
    const child = startBehind(box, behind);
    socket.pipe(child.stdin);
    child.stdout.pipe(socket);
  });
  await use(box, `unix://${await listen(context, server, box.path("mcp.sock"))}`, settings);
}

suite("the unix-socket example", () => {
  it("is under 100 lines", () => {
    const source = join(import.meta.dirname, "../../../examples/plugins/unix-socket/unix_socket.cpp");
    assert.ok(readFileSync(source, "utf8").split("\n").length < 100);
  });

  scenario("was built by clang", (box) => {
    const [library] = box.filesUnder(builtPlugin("unix-socket")).filter((path) => path.endsWith(".so"));
    assert.ok(readFileSync(library).includes("clang version"));
  });

  for (const era of ["handshake", "stateless"]) {
    scenario(`carries more than the socket holds to a real ${era} server and back`, async (box, context) => {
      await serve(box, context, sdkServer(era));
      const text = "é".repeat(1_000_000);
      box.write("text", text);
      assert.ok((await box.json("call u:echo text@=text")).content[0].text === text);
    });
  }

  scenario("keeps the message limit", async (box, context) => {
    await serve(box, context, mock(), { limits: { max_message_bytes: 100_000 } });
    assert.match((await box.error("call u:big bytes=200000", 3)).message, /more than 100000 bytes/);
  });

  scenario("reports a server that hangs up", async (box, context) => {
    await serve(box, context, mock());
    assert.match((await box.error("call u:crash", 3)).message, /closed the socket/);
  });

  scenario("names a socket that is not there", async (box) => {
    await use(box, `unix://${box.path("none.sock")}`);
    assert.match((await box.error("call u:echo", 3)).message, /cannot connect to .*none\.sock: No such file/);
  });

  scenario("refuses a path that does not fit", async (box) => {
    await use(box, `unix://${box.path("x".repeat(108))}`);
    assert.match((await box.error("call u:echo", 2)).message, /at most 107 bytes/);
  });
});
