// The five revisions, the probe that tells their two eras apart, and lists.
import assert from "node:assert/strict";

import { scenario, suite } from "./support/sandbox.mjs";
import { LAST_HANDSHAKE, mock, mockWithTools, Recording, REVISIONS, sdkServer, STATELESS } from "./support/servers.mjs";
import { assertHas, namesOf } from "./support/text.mjs";

suite("revisions", () => {
  for (const revision of REVISIONS) {
    scenario(`a server of ${revision} is spoken to in its own way`, async (box) => {
      const seen = new Recording(box);
      await box.use({ m: seen.of(mock("--revision", revision)) });
      assert.equal(await box.text("call m:echo text=hello"), "hello");

      const stateless = revision === STATELESS;
      const opening = ["server/discover", ...(stateless ? [] : ["initialize", "notifications/initialized"])];
      assert.deepEqual(seen.methods.slice(0, opening.length), opening);
      assert.equal(seen.methods.includes("initialize"), !stateless);
      const { _meta } = seen.received("tools/call")[0].params;
      assert.equal(_meta["io.modelcontextprotocol/protocolVersion"], stateless ? revision : undefined);

      assertHas(await box.text("info m"), revision, "mock-server");
    });
  }

  for (const revision of ["2023-01-01", "2099-01-01"]) {
    scenario(`a server of the unknown revision ${revision} is refused by name`, async (box) => {
      await box.use({ m: mock("--revision", revision) });
      const error = await box.error("call m:echo", 3);
      assert.equal(error.stage, "handshake");
      assertHas(error.message, revision);
    });
  }
});

suite("the probe", () => {
  for (const probe of ["unknown", "invalid", "generic", "exit", "silent"]) {
    scenario(`a server that meets it with "${probe}" gets a handshake, and no second probe`, async (box) => {
      const seen = new Recording(box);
      await box.use({ m: seen.of(mock("--probe", probe)) });
      assert.equal(await box.text("call m:echo text=first"), "first");
      assert.equal(seen.starts, probe === "exit" ? 2 : 1);

      seen.clear();
      assert.equal(await box.text("call m:echo text=second"), "second");
      assert.equal(seen.methods[0], "initialize");
      assert.equal(seen.starts, 1);
    });
  }

  scenario("a late answer is still accepted", async (box) => {
    await box.use({ m: mock("--revision", STATELESS, "--probe", "late") });
    assert.equal(await box.text("call m:echo text=hello"), "hello");
  });

  scenario("a real stateless server that starts slowly is not taken for an old one", async (box) => {
    // It starts only once Tenon has tired of the probe and sent something else.
    const { command, args } = sdkServer("stateless");
    const slow = box.script("slow", `read -r a; read -r b; { printf '%s\\n' "$a" "$b"; cat; } | "$@"`);
    await box.use({ sdk: { command: slow, args: [command, ...args] } });
    assertHas(await box.text("info sdk"), STATELESS);
  });

  for (const [before, after] of [
    [LAST_HANDSHAKE, STATELESS],
    [STATELESS, LAST_HANDSHAKE],
  ]) {
    scenario(`a remembered verdict gives way when the server moves from ${before} to ${after}`, async (box) => {
      await box.use({ m: { ...mock(), env: { MOCK_REVISION_FILE: box.write("revision", before) } } });
      assert.equal(await box.text("call m:echo text=before"), "before");
      box.write("revision", after);
      assert.equal(await box.text("call m:echo text=after"), "after");
    });
  }

  scenario("protocol: skips it and offers that revision", async (box) => {
    const seen = new Recording(box);
    await box.use({ m: { ...seen.of(mock("--revision", "2025-03-26", "--probe", "exit")), protocol: "2025-03-26" } });
    await box.run("call m:echo");
    assert.equal(seen.methods[0], "initialize");
    assert.equal(seen.received("initialize")[0].params.protocolVersion, "2025-03-26");
  });

  scenario("protocol: does not fall back to the other era", async (box) => {
    const seen = new Recording(box);
    await box.use({ m: { ...seen.of(mock()), protocol: STATELESS } });
    const { reachable } = await box.json("test m", { status: 3 });
    assert.equal(reachable, false);
    assert.deepEqual(seen.received("initialize"), []);
  });
});

suite("lists", () => {
  const names = ["a", "b", "c", "d", "e"];

  for (const revision of [LAST_HANDSHAKE, STATELESS]) {
    scenario(`every page is read under ${revision}`, async (box) => {
      await box.use({ m: mockWithTools(names, "--page-size", "2", "--revision", revision) });
      assert.deepEqual(namesOf((await box.json("tools m")).tools), names);
      assert.equal(await box.text("call m:e"), "ran e");
    });
  }

  for (const fault of ["loop", "empty", "fail"]) {
    scenario(`paging that goes wrong (${fault}) ends with a warning and keeps the first page`, async (box) => {
      const seen = new Recording(box);
      await box.use({ m: seen.of(mockWithTools(names, "--page-size", "2", "--paging", fault)) });
      const { stdout, stderr } = await box.run("tools m --json");
      assert.deepEqual(namesOf(JSON.parse(stdout).tools), ["a", "b"]);
      assert.match(stderr, /warning.*page/i);
      assert.equal(seen.received("tools/list").length, fault === "empty" ? 11 : 2);
    });
  }

  scenario("an odd tool costs no other tool its place", async (box) => {
    const rootless = { name: "rootless", inputSchema: { anyOf: [{ required: ["x"] }, { required: ["y"] }] } };
    await box.use({ m: mockWithTools(["a", rootless, { description: "has no name" }, "b"]) });
    const { stdout, stderr } = await box.run("tools m --json");
    const listed = namesOf(JSON.parse(stdout).tools);
    assert.deepEqual(
      listed.filter((name) => name !== "rootless"),
      ["a", "b"],
    );
    assert.match(stderr, /warning/i);
    if (!listed.includes("rootless")) assertHas(stderr, "rootless");
  });
});

suite("names", () => {
  const wireNames = async (box) => (await box.json("tools")).tools.map((tool) => tool.wire_name);

  scenario("long and odd names get distinct wire names that lead back to them", async (box) => {
    const names = [`${"long_".repeat(12)}one`, `${"long_".repeat(12)}two`, "a.b", "a/b", "a_b"];
    await box.use({ ["s".repeat(40)]: mockWithTools(names) });
    const { tools } = await box.json("tools");
    assert.equal(new Set(tools.map((tool) => tool.wire_name)).size, names.length);
    for (const tool of tools) {
      assert.match(tool.wire_name, /^[A-Za-z0-9_-]{1,64}$/);
      assert.equal(await box.text(["call", tool.wire_name]), `ran ${tool.name}`);
    }
  });

  scenario("a name does not change when a server is added", async (box) => {
    const first = { "my.files": mockWithTools(["read"]) };
    await box.use(first);
    const [alone] = await wireNames(box);
    await box.use({ my_files: mockWithTools(["read"]), ...first });
    assert.deepEqual(new Set(await wireNames(box)), new Set([alone, "my_files__read"]));
    assert.notEqual(alone, "my_files__read");
  });

  scenario("a tool answers to its full name, to mcp:, and to a bare name that is unique", async (box) => {
    await box.use({ one: mockWithTools(["shared", "own"]), two: mockWithTools(["shared"]) });
    for (const name of ["one:own", "mcp:one:own", "own"]) assert.equal(await box.text(["call", name]), "ran own");
    assertHas((await box.run("call shared", { status: 2 })).stderr, "one:shared", "two:shared");
  });

  scenario("a near miss is suggested and never run", async (box) => {
    const seen = new Recording(box);
    await box.use({ files: seen.of(mockWithTools(["read_file"])) });
    assertHas((await box.run("call files:read_fil", { status: 2 })).stderr, "read_file");
    assertHas((await box.run("call filez:read_file", { status: 2 })).stderr, "files");
    assert.deepEqual(seen.received("tools/call"), []);
  });
});
