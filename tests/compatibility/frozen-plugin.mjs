import { cpSync } from "node:fs";
import { join } from "node:path";

/** Its transport answers by itself, so nothing is sent to this address. */
export const FROZEN_SERVER = { url: "https://mcp.invalid/mcp", transport: "frozen" };

export const pluginFolder = (box) => join(box.env.XDG_DATA_HOME, "tenon/plugins/frozen");

/** Drops in the built plugin-v1, and writes a config that enables and trusts it. */
export async function useFrozenPlugin(box, settings) {
  cpSync(process.env.FROZEN_PLUGIN, pluginFolder(box), { recursive: true });
  box.configure({ plugins: { frozen: { enabled: true, config: { region: "north" } } } });
  box.amend({ ...settings, trusted: [(await box.json("plugins show frozen")).fingerprint] });
}

/** What the tool says that it was handed. */
export const report = async (box, call) => (await box.json(`call ${call}`)).structuredContent;
