// Builds consumer/, which fetches Tenon from GIT_URL, and uses its program.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";

import { scenario } from "../interop/support/sandbox.mjs";
import { assertHas, assertLacks } from "../interop/support/text.mjs";
import { echoServer, output } from "./support.mjs";

const { GIT_URL } = process.env;

scenario("a project gets the library and its plugins, and nothing else", async (box) => {
  const run = (program, ...args) => output(program, args, { cwd: box.work });
  const [commit] = (await run("git", "ls-remote", GIT_URL, "HEAD")).split("\t");
  const settings = [`-DGIT_URL=${GIT_URL}`, `-DGIT_TAG=${commit}`, "-C", join(import.meta.dirname, "quick-build.cmake")];
  await run("cmake", "-S", join(import.meta.dirname, "consumer"), "-B", "build", "-G", "Ninja", ...settings);

  assertHas(await run("ctest", "--test-dir", "build", "--show-only"), "Total Tests: 0");
  assertLacks(await run("ninja", "-C", "build", "-t", "targets", "all"), "tenon_cli", "echo-server", "example-");
  const units = JSON.parse(await run("ninja", "-C", "build", "-t", "compdb"));
  const { command } = units.find((unit) => /agent\.dir.*\.o$/.test(unit.output));
  assert.doesNotMatch(command, / -[DOWf]/);

  box.configure({ servers: { e: echoServer(box) } });
  async function assertCalls(agent) {
    const child = box.spawn(box.path(agent), ["e:add", '{"a": 2, "b": 40}']);
    child.closeInput("y\n");
    assert.match((await child.ends()).stdout, /"e__add"[^]*\b42\b/);
  }

  await run("cmake", "--build", "build", "--target", "agent");
  await assertCalls("build/agent");

  await run("cmake", "--install", "build", "--prefix", box.path("installed"));
  rmSync(box.path("build"), { recursive: true });
  await assertCalls("installed/bin/agent");
});
