// tenon doctor finds a folder that can't be written, and a lock that is not let go.
import assert from "node:assert/strict";
import { join } from "node:path";

import { scenario, suite, TENON } from "./support/sandbox.mjs";
import { mock } from "./support/servers.mjs";
import { assertHas } from "./support/text.mjs";

const INJECTOR = join(TENON, "../../tests/soak/disk-faults.so");

const FAULTS = [
  { state: "full", cause: "No space left on device", remedy: "Free some space" },
  { state: "read-only", cause: "Read-only file system", remedy: "Make it writable" },
];

async function assertOnlyFinding(box, subject, texts, env) {
  const { findings } = await box.json("doctor", { status: 2, env });
  assert.deepEqual(findings.map((finding) => `${finding.severity} ${finding.subject}`), [`error ${subject}`]);
  assertHas(`${findings[0].message} ${findings[0].hint}`, ...texts);
}

/** Gives the folders of the state and of the audit log, by the subject of their findings. */
async function useAuditedServer(box) {
  const audit = box.folder("disk/audit");
  await box.use({ m: mock() }, { audit: { path: join(audit, "audit.jsonl") } });
  await box.run("call m:echo");
  await box.run("doctor");
  return { state: box.stateFolder, audit };
}

suite("storage", () => {
  for (const { state, cause, remedy } of FAULTS) {
    scenario(`is ${state}`, async (box) => {
      for (const [subject, folder] of Object.entries(await useAuditedServer(box))) {
        const before = box.filesUnder(folder);
        const env = { LD_PRELOAD: INJECTOR, DISK_FAULTS_FOLDER: folder, DISK_FAULTS_SWITCH: box.write("switch", state) };
        await assertOnlyFinding(box, subject, [folder, cause, remedy], env);
        assert.deepEqual(box.filesUnder(folder), before);
      }
    });
  }

  for (const [subject, name] of [["state", "pins/pins.lock"], ["audit", "audit.jsonl.lock"]]) {
    scenario(`has a stuck lock, ${name}`, async (box) => {
      const lock = join((await useAuditedServer(box))[subject], name);
      await box.spawn("flock", [lock, "sh", "-c", "echo held; exec sleep 600"]).sees(/held/);
      await assertOnlyFinding(box, subject, [lock, "another process", "resume or end it"]);
    });
  }
});
