// What a user trusted with the release is still trusted.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { join } from "node:path";

import { Model } from "../../interop/support/model.mjs";
import { Sandbox, scenario } from "../../interop/support/sandbox.mjs";
import { QUESTION } from "../../interop/support/screens.mjs";
import { commandOf, frozen, keepFrozen, RELEASE, TODAY } from "./builds.mjs";
import { ASK, writeEntries } from "./entries.mjs";

const trustFile = (box) => join(box.stateFolder, "trust.json");

async function useEntries(box, context) {
  writeEntries(box);
  box.env.MODEL_URL = (await Model.start(context, "openai", ["An answer", "An answer"])).llm.base_url;
}

/** Has the release store a yes for every screen. */
async function grantAll(box) {
  box.program = commandOf(RELEASE);
  const pending = (await box.json("list")).servers.filter(({ trust }) => trust === "untrusted");
  for (const [args, screens] of [["review", pending.length], [ASK, 1]]) {
    const terminal = box.terminal(args);
    for (let screen = 1; screen <= screens; screen++) {
      await terminal.sees(QUESTION, screen);
      terminal.type("y\n");
    }
    await terminal.ends(0);
  }
  assert.equal(JSON.parse(box.read(trustFile(box))).grants.length, pending.length + 1, "Every yes is stored");
}

/**
 * The release started a user's imported entry at home even if it had a relative path. That one is screened again, as the
 * screen that was approved showed another folder.
 */
const wasStartedInWrongFolder = (box, name, changes) =>
  /(?<!-project)-relative$/.test(name) && changes.includes(`cwd changed from ${box.home} to \${PWD}`);

async function assertAllTrusted(box) {
  box.program = commandOf(TODAY);
  const stored = box.read(trustFile(box));
  const trustOf = new Map((await box.json("list")).servers.map(({ name, trust }) => [name, trust]));
  const lost = {};
  for (const { name } of JSON.parse(stored).grants) {
    if (name === "tenon:llm" || trustOf.get(name) === "trusted") continue;
    const changes = trustOf.has(name) ? (await box.json(["show", name])).changes : ["no longer listed"];
    if (!wasStartedInWrongFolder(box, name, changes)) lost[name] = changes;
  }
  assert.deepEqual(lost, {});
  assert.equal(await box.text(ASK), "An answer");
  assert.equal(box.read(trustFile(box)), stored);
}

/** A trust.json as the release would have written it with the sandbox in another folder, which fingerprints cover. */
function moved(text, from, to) {
  const { grants, ...rest } = JSON.parse(text.replaceAll(from, to));
  for (const grant of grants) {
    const covered = [grant.subject, grant.name, ...grant.facts.map(({ label, value, digest = "" }) => [label, value, digest])];
    grant.fingerprint = `fp1:${createHash("sha256").update(JSON.stringify(covered)).digest("hex")}`;
  }
  return { ...rest, grants };
}

keepFrozen("trust.json", async (context) => {
  const box = new Sandbox();
  context.after(() => box.dispose());
  await useEntries(box, context);
  await grantAll(box);
  const stored = box.read(trustFile(box));
  assert.deepEqual(moved(stored, box.root, box.root), JSON.parse(stored), "moved() computes fingerprints as the release does");

  const { version, grants } = moved(stored, `${box.root}/`, "/sample/");
  const lines = grants.map((grant) => JSON.stringify({ ...grant, granted_at: "2026-12-26T00:00:00.000Z" }));
  return `{"version":${version},"grants":[\n${lines.join(",\n")}\n]}\n`;
});

scenario("today's command honours every grant of the release", async (box, context) => {
  await useEntries(box, context);
  if (RELEASE) await grantAll(box);
  else box.write(trustFile(box), moved(frozen("trust.json"), "/sample/", `${box.root}/`), 0o600);
  await assertAllTrusted(box);
});
