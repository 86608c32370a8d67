// The two builds that are compared, and the frozen description of the older. scripts/compat.sh sets the variables.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { it } from "node:test";

import { TENON } from "../../interop/support/sandbox.mjs";

/** A build tree or an installation. */
export const TODAY = dirname(dirname(TENON));

/** The installed release, with its examples. Undefined in a clone with no history. */
export const RELEASE = process.env.TENON_RELEASE || undefined;

export const commandOf = (build) => join(build, "bin/tenon");

const frozenFile = (name) => join(import.meta.dirname, "frozen", name);

export const frozen = (name) => readFileSync(frozenFile(name), "utf8");

/** Tests that a frozen file is what `generate` makes from the release, or writes it under `./dev compat --freeze`. */
export function keepFrozen(name, generate) {
  if (!RELEASE) return;
  it(`frozen/${name} describes the release`, async (context) => {
    const text = await generate(context);
    if (process.env.TENON_FREEZE) writeFileSync(frozenFile(name), text);
    assert.equal(frozen(name), text);
  });
}

/**
 * Tests that today's build has every fact of the release. It may have more.
 * `describe(build, context)` gives the facts, each a line in the form "SUBJECT: WHAT IS SO".
 */
export function keepFacts(name, describe) {
  keepFrozen(name, async (context) => `${[...new Set(await describe(RELEASE, context))].sort().join("\n")}\n`);

  it(`today's build has all that frozen/${name} lists`, async (context) => {
    const today = new Set(await describe(TODAY, context));
    const lost = frozen(name).trim().split("\n").filter((fact) => !today.has(fact));
    const withSuccessor = (fact) => {
      const subject = fact.slice(0, fact.indexOf(": ") + 2);
      const now = [...today].filter((other) => other.startsWith(subject));
      return `released  ${fact}\ntoday     ${now.join("\n          ") || "(nothing)"}`;
    };
    assert.ok(lost.length === 0, `These have changed or are gone:\n\n${lost.map(withSuccessor).join("\n\n")}`);
  });
}
