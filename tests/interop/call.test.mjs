// What `tenon call` sends, what it prints, and how it ends.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { extname } from "node:path";

import { PIXEL_PNG } from "../fixtures/pixel.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { LAST_HANDSHAKE, mock, Recording, STATELESS } from "./support/servers.mjs";
import { assertHas, assertLacks, CTRL_C, ESC } from "./support/text.mjs";
import { until } from "./support/wait.mjs";

/** The command line that makes the mock send this result. */
const callFor = (result, ...flags) => ["call", "m:result", `json=${JSON.stringify(result)}`, ...flags];

suite("arguments", () => {
  async function sent(box, args, options) {
    return JSON.parse(await box.text(["call", "m:request", ...args], options)).params.arguments;
  }

  scenario("k=v is typed by the schema, and is otherwise literal", async (box) => {
    await box.use({ m: mock() });
    assert.deepEqual(await sent(box, ["s=123", "i=123", "n=-1.5", "b=true", "a=[1]", 'o={"k":null}', "other=007"]), {
      s: "123",
      i: 123,
      n: -1.5,
      b: true,
      a: [1],
      o: { k: null },
      other: "007",
    });
    for (const s of ["", "true", "a=b:=c", '"quoted"\n\\', "$HOME"])
      assert.deepEqual(await sent(box, [`s=${s}`]), { s });
  });

  scenario("k:=JSON, k@=FILE, --args and stdin", async (box) => {
    await box.use({ m: mock() });
    box.write("body.txt", "two\nlines\n");
    assert.deepEqual(await sent(box, ["x:=[1,null]", "s@=body.txt"]), { x: [1, null], s: "two\nlines\n" });
    assert.deepEqual(await sent(box, ["--args", '{"i": 1}']), { i: 1 });
    assert.deepEqual(await sent(box, ["--args", "-"], { input: '{\r\n  "i": 2\r\n}\r\n' }), { i: 2 });
  });

  scenario("9007199254740993 keeps its last digit on the way out", async (box) => {
    await box.use({ m: mock() });
    for (const args of [["i=9007199254740993"], ["i:=9007199254740993"], ["--args", '{"i":9007199254740993}']]) {
      assertHas(await box.text(["call", "m:request", ...args]), '"i":9007199254740993');
    }
  });

  scenario("a bad argument is a usage error, and nothing is called", async (box) => {
    const seen = new Recording(box);
    await box.use({ m: seen.of(mock()) });
    for (const args of ["i=many", "x:={", "s@=absent.txt", "stray", "--args [1]", "--args {"]) {
      await box.error(`call m:request ${args}`, 2);
    }
    assert.deepEqual(seen.received("tools/call"), []);
  });
});

suite("results", () => {
  scenario("--json prints the result exactly", async (box) => {
    await box.use({ m: mock() });
    const result = '{"content":[],"structuredContent":{"id":9007199254740993,"ratio":1.10},"x-unknown":[null]}';
    assert.equal(await box.text(["call", "m:result", `json=${result}`, "--json"]), result);
    assertHas(await box.text(["call", "m:result", `json=${result}`]), "9007199254740993");
  });

  scenario("a number too large for a double costs no result", async (box) => {
    await box.use({ m: mock() });
    for (const number of ["1e400", "9".repeat(400)]) {
      const result = `{"content":[],"structuredContent":{"n":${number}}}`;
      assert.equal(await box.text(["call", "m:result", `json=${result}`, "--json"]), result);
    }
  });

  scenario("content that breaks the output schema passes as it came", async (box) => {
    const schema = { type: "object", properties: { count: { type: "integer" } }, required: ["count"] };
    const answer = { content: [{ type: "text", text: "usable" }], structuredContent: { count: null } };
    const tools = [{ name: "result", inputSchema: { type: "object" }, outputSchema: schema }];
    await box.use({ m: mock("--tools", JSON.stringify(tools)) });
    assert.deepEqual(await box.json(callFor(answer)), answer);
    const failure = { ...answer, structuredContent: { reason: "quota" }, isError: true };
    assert.deepEqual(await box.json(callFor(failure), { status: 1 }), failure);
  });

  scenario("a tool's failure and a server's error both give status 1", async (box) => {
    await box.use({ m: mock() });
    assertHas((await box.run("call m:fail text=no-such-row", { status: 1 })).output, "no-such-row");
    assert.equal((await box.json("call m:fail", { status: 1 })).isError, true);

    const { stdout, stderr } = await box.run("call m:error text=out-of-order", { status: 1 });
    assert.equal(stdout, "");
    assertHas(stderr, "out-of-order");
    const error = await box.error("call m:error text=out-of-order", 1);
    assert.deepEqual([error.server, error.stage], ["m", "call"]);
  });

  scenario("terminal escapes are removed, except under --raw", async (box) => {
    await box.use({ m: mock() });
    const text = `${ESC}[31mred${ESC}[0m ${ESC}]0;title\u0007plain\t🙂`;
    assert.equal(await box.text(["call", "m:echo", `text=${text}`]), "red plain\t🙂");
    assert.equal((await box.run(["call", "m:echo", `text=${text}`, "--raw"])).stdout, text);

    assertLacks((await box.run(["call", "m:error", `text=${text}`], { status: 1 })).output, ESC);
    assertLacks((await box.run(["call", "m:stderr", `text=${text}`, "-v"])).output, ESC);
    const log = await box.text("logs m");
    assertHas(log, "plain");
    assertLacks(log, ESC);
  });

  const data = PIXEL_PNG.toString("base64");
  const image = { type: "image", mimeType: "image/png", data };

  scenario("binary content is described and never printed", async (box) => {
    await box.use({ m: mock() });
    const { stdout } = await box.terminal(callFor({ content: [image] })).ends();
    assertHas(stdout, "image/png", "--save");
    assertLacks(stdout, data, "IHDR");
    assert.deepEqual(box.filesUnder("."), []);
  });

  scenario("--save writes each binary block inside its folder, and overwrites nothing", async (box) => {
    await box.use({ m: mock() });
    const audio = { type: "audio", mimeType: "audio/wav", data };
    const blob = { type: "resource", resource: { uri: "file:///../../outside.bin", blob: data } };
    const call = callFor({ content: [image, audio, blob] }, "--save", "deep/out");
    await box.run(call);
    await box.run(call);

    const saved = box.filesUnder("deep/out");
    assert.equal(saved.length, 6);
    assert.deepEqual(box.filesUnder("."), saved);
    assert.ok(saved.map(extname).includes(".png"));
    for (const file of saved) assert.deepEqual(readFileSync(file), PIXEL_PNG);
  });
});

suite("long calls", () => {
  function assertCancelled(seen) {
    const [call, ...repeats] = seen.received("tools/call");
    assert.deepEqual(repeats, []);
    const cancelled = seen.received("notifications/cancelled").map(({ params }) => params.requestId);
    assert.ok(cancelled.includes(call.id), `request ${call.id} is not among the cancelled: ${cancelled}`);
  }

  scenario("progress extends the time-out, and is not printed into a pipe", async (box) => {
    await box.use({ m: { ...mock(), call_timeout: 2 } });
    const { stdout, stderr } = await box.run("call m:progress steps=50 ms=100");
    assert.deepEqual([stdout, stderr], ["finished\n", ""]);
  });

  scenario("max_call_time ends a call that keeps reporting progress", async (box) => {
    const seen = new Recording(box);
    await box.use({ m: { ...seen.of(mock()), max_call_time: 2 } });
    const error = await box.error("call m:progress steps=100000 ms=50", 3);
    assertHas(error.message + error.hint, "max_call_time");
    await box.allProcessesEnd();
    assertCancelled(seen);
  });

  scenario("call_timeout ends a silent call", async (box) => {
    const seen = new Recording(box);
    await box.use({ m: seen.of(mock()) }, { call_timeout: 2 });
    const error = await box.error("call m:sleep ms=600000", 3);
    assert.deepEqual([error.server, error.stage], ["m", "call"]);
    assertHas(error.message + error.hint, "call_timeout");
    await box.allProcessesEnd();
    assertCancelled(seen);
  });

  scenario("--timeout replaces the configured time-outs", async (box) => {
    await box.use({ m: { ...mock(), call_timeout: 0.05 } });
    assert.equal(await box.text("call m:sleep ms=300 --timeout 50"), "slept");
  });

  for (const revision of [LAST_HANDSHAKE, STATELESS]) {
    scenario(`a terminal shows progress, and Ctrl-C cancels at a server of ${revision}`, async (box) => {
      const seen = new Recording(box);
      await box.use({ m: seen.of(mock("--revision", revision)) });
      const terminal = box.terminal("call m:progress steps=100000 ms=50");
      await terminal.sees(/step \d+/);
      terminal.type(CTRL_C);
      await terminal.ends(130);
      await box.allProcessesEnd();
      assertCancelled(seen);
    });
  }

  scenario("SIGINT ends a wait for a server that never answers", async (box) => {
    const seen = new Recording(box);
    await box.use({ m: seen.of(mock("--hang")) }, { connection_timeout: 600 });
    const tenon = box.start("call m:echo --json");
    await until("the probe", () => seen.methods.length > 0);
    tenon.kill("SIGINT");
    assert.ok(JSON.parse((await tenon.ends(130)).stdout).error.message);
  });
});
