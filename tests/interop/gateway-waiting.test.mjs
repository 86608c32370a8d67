// A client that waits at the gateway holds no thread. `./dev bench waiting` does the same with thousands.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { overHttp, overStdio } from "../bench/support/clients.js";
import { holdCalls, holdStreams, threadsOf } from "../bench/support/crowd.js";
import { startGateway } from "./support/gateway.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { LAST_HANDSHAKE, STATELESS } from "./support/servers.mjs";
import { assertHas } from "./support/text.mjs";

const FIXTURES = join(import.meta.dirname, "../fixtures");
const HOLDING_SERVER = join(FIXTURES, "holding-server.mjs");

const STREAMS = 200;
const CALLS_TO_EACH_SERVER = 100;
/** For the pool that does disk work, which grows on demand. */
const SPARE_THREADS = 16;

async function remoteServer(box, transport) {
  const child = box.spawn(HOLDING_SERVER, [transport]);
  await child.sees(/\n/);
  return { url: child.stdout.trim(), transport };
}

const fronts = {
  async HTTP(box, revision, context) {
    const gateway = await startGateway(box);
    const clients = new DisposableStack();
    context.after(() => clients.dispose());
    return { pid: gateway.child.pid, connect: overHttp(gateway, revision, clients) };
  },
  stdio(box, revision) {
    const { pid, stdin, stdout } = spawn(box.program, ["serve"], { cwd: box.work, env: box.env, stdio: ["pipe", "pipe", "ignore"] });
    return { pid, connect: overStdio({ stdin, lines: createInterface({ input: stdout }) }, revision) };
  },
};

/** For each server, a function that gives the gateway's name for one of its tools. */
async function toolNames(box, servers) {
  const { tools } = await box.json("tools");
  return servers.map((server) => (tool) => tools.find(({ id }) => id === `${server}:${tool}`).wire_name);
}

async function assertEchoes(client, servers) {
  for (const nameOf of servers) assertHas(await client.call(nameOf("echo"), "an ordinary call"), "an ordinary call");
}

suite("streams and slow calls take no threads", () => {
  for (const [front, start] of Object.entries(fronts)) {
    for (const revision of [LAST_HANDSHAKE, STATELESS]) {
      scenario(`on ${front} at ${revision}, toward stdio, HTTP and SSE servers`, async (box, context) => {
        const entries = { local: { command: HOLDING_SERVER }, http: await remoteServer(box, "http"), sse: await remoteServer(box, "sse") };
        await box.use(entries);
        const servers = await toolNames(box, Object.keys(entries));
        const { pid, connect } = await start(box, revision, context);
        const ordinary = await connect();
        await assertEchoes(ordinary, servers);
        const before = threadsOf(pid);

        // The handshake era has no streams on stdio.
        const finishes = front === "stdio" && revision === LAST_HANDSHAKE ? [] : [await holdStreams(connect, STREAMS)];
        for (const server of servers) finishes.push(await holdCalls(connect, CALLS_TO_EACH_SERVER, server));
        const meanwhile = threadsOf(pid);
        assert.ok(meanwhile <= before + SPARE_THREADS, `${before} threads became ${meanwhile}`);
        await assertEchoes(ordinary, servers);
        for (const finish of finishes) await finish();
      });
    }
  }
});

suite("a plugin for the first release, which blocks its thread", () => {
  async function useBlockingPlugin(box, servers) {
    const folder = join(box.env.XDG_DATA_HOME, "tenon/plugins/blocking");
    const file = "./dev.tenon/blocking.so";
    const native = { abi: 1, library: { "linux-x86_64": file, "linux-aarch64": file }, provides: ["source:blocking"] };
    const $schema = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json";
    box.write(join(folder, "plugin.json"), { $schema, name: "blocking", version: "1.0.0", extensions: { "dev.tenon": native } });
    box.folder(join(folder, "dev.tenon"));
    execFileSync("cc", ["-shared", "-fPIC", "-pthread", "-o", join(folder, file), join(FIXTURES, "plugins/blocking.c")]);
    box.configure({ plugins: { blocking: { enabled: true } }, servers });
    box.amend({ trusted: [(await box.json("plugins show blocking")).fingerprint] });
    await box.trust("local", "blocking:old");
  }

  for (const [front, start] of Object.entries(fronts)) {
    scenario(`serves slow calls beside ordinary ones on ${front}`, async (box, context) => {
      await useBlockingPlugin(box, { old: { source: "blocking" }, local: { command: HOLDING_SERVER } });
      const { connect } = await start(box, LAST_HANDSHAKE, context);
      const [plugin, local] = await toolNames(box, ["blocking:old", "local"]);
      const finish = await holdCalls(connect, 50, plugin);
      await assertEchoes(await connect(), [plugin, local]);
      await finish();
    });
  }
});
