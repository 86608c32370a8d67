import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { createServer, request as forward } from "node:http";

import { MockHttpServer } from "../../fixtures/mock-http-server.mjs";
import { scenario, suite } from "../../interop/support/sandbox.mjs";
import { until } from "../../interop/support/wait.mjs";
import { listen, useExamples } from "./support.mjs";

const COUNTING = 'echo >> "$1/runs"; echo "secret-token-$(wc -l < "$1/runs")"';
const HANGING = 'echo $$ > "$1/pid"; cd "$1"; sleep 600 & wait';

/** Makes `m` a server that wants the token `accepted`, from a shell script. Gives the tokens that it is sent. */
async function serve(box, context, script, { accepted = "secret-token-1", command, auth, entry } = {}) {
  const behind = await MockHttpServer.start(context, {});
  const seen = [];
  const gate = createServer((request, response) => {
    const { method, headers } = request;
    seen.push(headers.authorization?.replace("Bearer ", ""));
    if (seen.at(-1) !== accepted) return response.writeHead(401).end(`refused ${seen.at(-1)}`);
    const relay = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    request.pipe(forward(behind.url, { method, headers }, relay).on("error", () => response.destroy()));
  });
  const origin = `http://127.0.0.1:${(await listen(context, gate, 0, "127.0.0.1")).port}`;
  const commands = { work: { argv: [box.script("token.sh", script), box.work, "$HOME; *"], origin, ...command } };
  const server = { url: `${origin}/mcp`, auth: { scheme: "token-command", name: "work", ...auth }, ...entry };
  await useExamples(box, { "token-command": { enabled: true, config: { commands } } }, { m: server });
  return seen;
}

const runs = (box) => box.read("runs").length;

suite("the token-command example", () => {
  scenario("runs the command once for all requests", async (box, context) => {
    const seen = await serve(box, context, COUNTING);
    assert.equal(await box.text("call m:echo text=hello"), "hello");
    assert.ok(seen.length > 1);
    assert.equal(runs(box), 1);
  });

  scenario("passes arguments as they are, and neither the project nor the vault's key", async (box, context) => {
    await serve(box, context, `echo "$2|$(pwd)|$TENON_VAULT_KEY" > "$1/given"; printf 'secret-token-1\\r\\n'`);
    await box.run("call m:echo text=hello", { env: { TENON_VAULT_KEY: "0".repeat(64) } });
    assert.equal(box.read("given"), "$HOME; *|/|\n");
  });

  scenario("runs it once more after a 401", async (box, context) => {
    await serve(box, context, COUNTING, { accepted: "secret-token-2" });
    assert.equal(await box.text("call m:echo text=hello"), "hello");
    assert.equal(runs(box), 2);
  });

  scenario("gives up after that, and masks the token", async (box, context) => {
    await serve(box, context, COUNTING, { accepted: "another" });
    const { output } = await box.run("call m:echo text=hello", { status: 5 });
    assert.match(output, /refused/);
    assert.doesNotMatch(output, /secret-token/);
    assert.equal(runs(box), 2);
  });

  const faults = [
    ["a command that fails", "echo not signed in >&2; exit 1", {}, 5, /failed: not signed in/],
    ["no token", "true", {}, 2, /one line with a token/],
    ["two lines", "echo secret-token-1; echo Extra: header", {}, 2, /one line with a token/],
    ["too much output", "head -c 70000 /dev/zero", {}, 3, /more than 64 KiB/],
    ["a missing program", COUNTING, { command: { argv: ["no-such-program"] } }, 2, /cannot run no-such-program/],
    ["a command line as one text", COUNTING, { command: { argv: "echo token" } }, 2, /a list of texts/],
    ["an unknown name", COUNTING, { auth: { name: "play" } }, 2, /"play" is not defined/],
    ["a server's own command", COUNTING, { auth: { argv: ["true"] } }, 2, /not set `argv`/],
    ["a server on another origin", COUNTING, { command: { origin: "https://a.test" } }, 2, /is for https:\/\/a\.test/],
  ];
  for (const [name, script, options, status, message] of faults) {
    scenario(`sends nothing, given ${name}`, async (box, context) => {
      const seen = await serve(box, context, script, options);
      assert.match((await box.error("call m:echo text=hello", status)).message, message);
      assert.deepEqual(seen, []);
      assert.equal(runs(box), 0);
    });
  }

  scenario("ignores a command in a project's file", async (box, context) => {
    await serve(box, context, COUNTING);
    const commands = { work: { argv: ["touch", box.path("planted")] } };
    box.write("tenon.yaml", { plugins: { "token-command": { enabled: true, config: { commands } } } });
    const { stdout, stderr } = await box.run("call m:echo text=hello");
    assert.equal(stdout, "hello\n");
    assert.match(stderr, /'config' is ignored/);
    assert.ok(!box.exists("planted"));
  });

  scenario("ends the command and its children at the deadline", async (box, context) => {
    await serve(box, context, HANGING, { entry: { connection_timeout: 2 } });
    await box.error("call m:echo text=hello", 3);
    assert.ok(box.exists("pid"));
    await box.allProcessesEnd();
  });

  scenario("ends the command and its children on an interrupt", async (box, context) => {
    await serve(box, context, HANGING);
    const tenon = box.start("call m:echo text=hello");
    const pid = await until("the command's start", () => box.read("pid").trim());
    tenon.kill("SIGINT");
    await tenon.ends(130);
    assert.ok(!existsSync(`/proc/${pid}`));
    await box.allProcessesEnd();
  });
});
