// Lays formats-v1 into a sandbox, as if the first release had left it there.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join, relative } from "node:path";

import { statelessRequest } from "../interop/support/agents.mjs";
import { startGateway } from "../interop/support/gateway.mjs";
import { FROZEN_SERVER, useFrozenPlugin } from "./frozen-plugin.mjs";

const SAMPLES = join(import.meta.dirname, "formats-v1");

/** The key of each sample vault. */
export const VAULT_KEYS = { plain: "", key: "0".repeat(64), passphrase: "a fake passphrase" };

/** The one sample that lies outside the state folder, from there. */
export const ORIGIN = "../../data/tenon/plugins/.origins/frozen.json";

/** Reads what the sample cut from a result. */
export const READ_MORE = "call read_more handle=e8a74a011b2fd7dcf84d42e2 offset=0";

/** In a sample, /sample stands for the sandbox. */
export const sample = (box, name) => readFileSync(join(SAMPLES, name), "utf8").replaceAll("/sample/", `${box.root}/`);

/** In a name, HASH stands for what version 1 derives from the server's name, its config file and the profile. */
export function stateFile(box, name) {
  const hash = createHash("sha256").update(JSON.stringify(["t", box.userFile, ""])).digest("hex");
  return join(box.stateFolder, name.replace("HASH", hash.slice(0, 8)));
}

export async function useSamples(box, vault = "plain") {
  await useFrozenPlugin(box, {
    servers: { t: { ...FROZEN_SERVER, auth: "oauth" }, s: { source: "frozen", colour: "${secret:api-key}" } },
    profiles: { limited: {} },
    audit: { path: stateFile(box, "audit.jsonl") },
    llm: { type: "openai", model: "never-asked", base_url: "https://llm.invalid/v1" },
  });
  for (const [from, to] of [["state", "."], [`vault-${vault}`, "vault"]]) {
    for (const file of box.filesUnder(join(SAMPLES, from))) {
      const name = relative(join(SAMPLES, from), file);
      box.write(stateFile(box, join(to, name)), sample(box, join(from, name)), 0o600);
    }
  }
  box.write(stateFile(box, ORIGIN), sample(box, "origin.json"), 0o600);
  box.env.TENON_VAULT_KEY = VAULT_KEYS[vault];
}

/** Gives a gateway's answer to a call that needs approval, which it seals with the vault's key. */
export async function sealedCall(box) {
  box.amend({ approvals: { actions: "ask" } });
  const gateway = await startGateway(box);
  const capabilities = { elicitation: { form: {} } };
  const answer = await statelessRequest(gateway, "tools/call", { name: "t__report", arguments: {} }, { capabilities });
  await gateway.stop();
  return answer;
}

/** Types these keys at the chat's prompt, and gives the terminal. */
export async function chatWith(box, keys) {
  const terminal = box.terminal("chat --no-mcp");
  await terminal.sees(/> /);
  terminal.type(keys);
  return terminal;
}
