// The suite's scored server scenarios. CTest runs them through the gateway; the fixture alone tells whose a fault is.
import assert from "node:assert/strict";
import { join } from "node:path";

import { statelessRequest } from "../interop/support/agents.mjs";
import { startGateway } from "../interop/support/gateway.mjs";
import { scenario } from "../interop/support/sandbox.mjs";
import { examineServer } from "./suite.js";

const REVISIONS = [
  { revision: "2025-11-25", era: "handshake", scored: 30 },
  { revision: "2026-07-28", era: "stateless", scored: 37 },
];

function fixture(era, transport) {
  const server = join(import.meta.dirname, "../fixtures/sdk-server.mjs");
  const definition = join(import.meta.dirname, "fixture/definition.js");
  return { command: process.execPath, args: [server, era, transport, "--definition", definition] };
}

async function fixtureOverHttp(box, era) {
  const { command, args } = fixture(era, "http");
  const child = box.spawn(command, args);
  await child.sees(/\/mcp\n/);
  return { url: child.stdout.trim() };
}

async function gatewayBefore(box, entry) {
  // The suite's tools are not marked read-only, and it would answer an approval as if it were the tool's question.
  await box.use({ fixture: entry }, { approvals: { actions: "allow" } });
  const gateway = await startGateway(box, ["--no-auth", "--passthrough", "fixture"]);
  // Each set of capabilities gets a process, and the suite allows this one 600 ms: too little to start Node.js under load.
  await statelessRequest(gateway, "tools/list", {}, { capabilities: { elicitation: {} } });
  return gateway;
}

const SUBJECTS = {
  "the fixture alone": fixtureOverHttp,
  "the gateway before a stdio server": (box, era) => gatewayBefore(box, fixture(era, "stdio")),
  "the gateway before an HTTP server": async (box, era) => gatewayBefore(box, await fixtureOverHttp(box, era)),
};

/** Warnings and skipped checks count too. Nearly any reply passes the check of the schema, so it proves too little. */
function faultsOf(name, checks) {
  const faults = checks.filter(({ status }) => status !== "SUCCESS" && status !== "INFO");
  if (faults.length > 0) return faults.map((check) => `${name}: ${check.status} ${check.id}: ${check.errorMessage}`);
  const proven = checks.some(({ id, status }) => status === "SUCCESS" && id !== "wire-schema-valid");
  return proven ? [] : [`${name}: nothing was checked`];
}

for (const { revision, era, scored } of REVISIONS) {
  for (const [subject, start] of Object.entries(SUBJECTS)) {
    scenario(`${revision}: ${subject} passes all ${scored} scenarios`, async (box) => {
      const { url, child } = await start(box, era);
      const { accepted, checks } = await examineServer(url, revision);
      const faults = [...checks].flatMap(([name, made]) => faultsOf(name, made));
      assert.ok(faults.length === 0, `${faults.join("\n")}\n${child ?? ""}`);
      assert.equal(checks.size, scored);
      assert.ok(accepted, "The suite's own verdict is a failure");
    });
  }
}
