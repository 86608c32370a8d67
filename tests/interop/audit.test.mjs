// The audit log, and the command that reads it.
import assert from "node:assert/strict";
import { statSync } from "node:fs";

import { scenario, suite } from "./support/sandbox.mjs";
import { answering } from "./support/screens.mjs";
import { mock, Recording } from "./support/servers.mjs";
import { assertHas, assertLacks } from "./support/text.mjs";

const entries = async (box, filters = "") => (await box.json(`audit -n 1000 ${filters}`)).entries;
const column = (lines, key) => lines.map((line) => line[key]);

suite("the audit log", () => {
  scenario("has a line before a call and one after, and one for a denial", async (box) => {
    const path = box.path("audit.jsonl");
    await box.use({ m: mock() }, { audit: { path }, approvals: { deny: ["m:crash"] }, profiles: { work: {} } });
    await box.run("call m:echo text=private --profile work");
    await box.run("call m:fail text=x", { status: 1 });
    await box.run("call m:crash", { status: 4 });

    const lines = box.read(path).trim().split("\n").map(JSON.parse);
    assert.deepEqual(column(lines, "event"), ["call", "result", "call", "result", "denial"]);
    assert.deepEqual(column(lines, "outcome"), [undefined, "ok", undefined, "tool-error", "denied"]);
    const { id, time, duration_ms, result_bytes, ...fixed } = lines[1];
    const call = { version: 1, profile: "work", caller: "cli", source: "m", tool: "echo", decision: "read-only" };
    assert.deepEqual(fixed, { ...call, event: "result", outcome: "ok", request_bytes: 18 });
    assert.ok(id === lines[0].id && Date.parse(time) > 0 && duration_ms > 0 && result_bytes > 0);
    assert.equal(lines[2].decision, "allowed");
    assertLacks(box.read(path), "private");
    assert.equal(statSync(path).mode & 0o077, 0);

    assert.deepEqual(column(await entries(box, "--outcome denied"), "tool"), ["crash"]);
    assert.deepEqual(await entries(box, "--since 2999-01-01"), []);
    const { summary } = await box.json("audit --summary");
    const counts = summary.map(({ tool, ok, failed, denied }) => [tool, ok, failed, denied].join());
    assert.deepEqual(counts, ["m:crash,0,0,1", "m:echo,1,0,0", "m:fail,0,1,0"]);
  });

  scenario("has arguments when asked, with secrets masked", async (box) => {
    const server = { ...mock(), env: { API_KEY: "known-to-tenon" } };
    await box.use({ m: server }, { audit: { path: box.path("audit.jsonl"), arguments: true } });
    const given = { text: "is known-to-tenon", deep: [{ password: 1234, url: "https://u:pw12@h/" }] };
    await box.run(["call", "m:echo", "--args", JSON.stringify(given)]);
    assert.deepEqual((await entries(box))[0].arguments, { text: "is ***", deep: [{ password: "***", url: "https://u:***@h/" }] });
  });

  scenario("has changes of trust", async (box) => {
    box.configure({ servers: { m: mock() }, audit: { path: box.path("audit.jsonl") } });
    await box.run("call m:echo", { status: 4 });
    await answering(box, "review", ["y"]);
    await box.run("untrust m");
    assert.deepEqual(column(await entries(box, "--source m"), "decision"), ["denied", "granted", "revoked"]);
  });

  scenario("names an untrusted server once", async (box) => {
    box.configure({ servers: { m: mock() }, audit: { path: box.path("audit.jsonl") } });
    for (const name of ["m:echo", "m__echo"]) await box.run(["call", name], { status: 4 });
    assert.deepEqual(column(await entries(box, "--source m"), "tool"), ["echo", "echo"]);
    assertHas(await box.text("audit"), " m:echo ");
  });

  scenario("that can't be written stops the call", async (box) => {
    const seen = new Recording(box);
    await box.use({ m: seen.of(mock()) }, { audit: { path: `${box.write("file", "")}/audit.jsonl` } });
    assertHas((await box.error("call m:echo", 4)).message, "audit log cannot be written");
    assert.deepEqual(seen.received("tools/call"), []);
  });

  scenario("loses no line as many processes write and rotate it", async (box) => {
    await box.use({ m: mock() }, { audit: { path: box.path("audit.jsonl"), max_bytes: 600, keep: 50 } });
    await Promise.all(Array.from({ length: 16 }, () => box.run("call m:echo text=x")));
    const lines = await entries(box);
    assert.equal(lines.length, 32);
    assert.equal(new Set(column(lines, "id")).size, 16);
    assert.deepEqual(column(lines, "time"), column(lines, "time").sort());
    assert.ok(box.exists("audit.jsonl.3"));
  });
});
