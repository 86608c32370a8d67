import assert from "node:assert/strict";
import { statfsSync } from "node:fs";
import { hostname, uptime } from "node:os";

import { scenario } from "../../interop/support/sandbox.mjs";
import { useExamples } from "./support.mjs";

scenario("the tool source in C reports this machine", async (box) => {
  await useExamples(box, { "host-info": true }, { machine: { source: "host-info" } });
  assert.match(await box.text("tools"), /host_status/);

  const before = uptime();
  const { content, structuredContent: status } = await box.json("call host-info:machine:host_status");
  const disk = statfsSync("/");
  assert.equal(status.name, hostname());
  assert.ok(status.uptime_seconds >= before - 1 && status.uptime_seconds <= uptime() + 1);
  assert.equal(typeof status.load, "number");
  assert.equal(status.disk_bytes, disk.blocks * disk.bsize);
  assert.ok(status.disk_free_bytes <= status.disk_bytes);
  assert.deepEqual(JSON.parse(content[0].text), status);
});

scenario("a tool that it does not list is not run", async (box) => {
  await useExamples(box, { "host-info": true }, { machine: { source: "host-info" } });
  assert.match((await box.error("call host-info:machine:reboot", 2)).message, /reboot/);
});
