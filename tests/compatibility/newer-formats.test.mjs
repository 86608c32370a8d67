// What a later release stored is refused by name, and kept as it is.
import assert from "node:assert/strict";
import { globSync } from "node:fs";

import { scenario, suite } from "../interop/support/sandbox.mjs";
import { chatWith, ORIGIN, READ_MORE, sealedCall, stateFile, useSamples } from "./samples.mjs";

const NEWER = /newer Tenon/;

const refuses = (command, input) => async (box) => assert.match((await box.error(command, 2, { input })).message, NEWER);

/** Makes the version of the file 2, or that of the record inside it, and asserts that `act` leaves it so. */
function newer(pattern, act, { vault = "plain", inside = false, what = "" } = {}) {
  scenario(`${pattern} ${what}`, async (box) => {
    await useSamples(box, vault);
    const [file] = globSync(stateFile(box, pattern));
    const stored = JSON.parse(box.read(file));
    (inside ? stored.value : stored).version = 2;
    const before = box.read(box.write(file, stored));
    await act(box);
    assert.equal(box.read(file), before);
  });
}

suite("version 2 of", () => {
  newer("trust.json", refuses("untrust --all"));
  newer("panel.json", refuses("list"));
  newer("pins/t-HASH.json", refuses("call t:report"));
  newer(ORIGIN, refuses("plugins update frozen"));

  newer("vault/secrets/api-key.json", refuses("call frozen:s:report"), { what: "when it is read" });
  newer("vault/secrets/api-key.json", refuses("secret set api-key", "other"), { what: "when it is set" });
  newer("vault/key-check.json", refuses("secret set other", "other"), { vault: "key" });

  const inside = true;
  newer("vault/sign-ins/*.json", refuses("call t:report"), { inside });
  newer("vault/records/gateway-tokens.json", refuses("token add other"), { inside });
  newer("vault/records/gateway-key.json", async (box) => assert.match((await sealedCall(box)).body, NEWER), { inside });
  newer("vault/records/chat-history.json", async (box) => (await chatWith(box, "/help\n")).sees(NEWER), { inside });

  // It lasts for half an hour anyway, so it counts as expired.
  newer("overflow/*", async (box) => assert.match((await box.run(READ_MORE, { status: 1 })).output, /expired/));
});
