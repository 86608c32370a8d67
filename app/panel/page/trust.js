// The trust screen, and its approval.
/** @import {TrustScreen} from "./types.js" */
import { ApiError, get, send, serverPath } from "./api.js";
import { button } from "./controls.js";
import { el } from "./dom.js";
import { notice, slot, toast } from "./feedback.js";
import { codeBlock } from "./layout.js";
import { refresh } from "./live.js";

const CONFLICT = 409;

/** @param {string} name */
export function trustPanel(name) {
  const panel = slot("Reading what would run…");

  /** @param {string} fingerprint */
  async function approve(fingerprint) {
    try {
      await send("POST", serverPath(name, "trust"), { fingerprint });
    } catch (error) {
      if (error instanceof ApiError && error.status === CONFLICT) load();
      throw error;
    }
    toast(notice("good", `Approved ${name}.`));
    await refresh();
  }

  function load() {
    panel.load(async () => {
      /** @type {TrustScreen} */
      const { trust, text, fingerprint, storable } = await get(serverPath(name, "screen"));
      const headline =
        trust === "changed" ? "This server has changed since it was approved" : "Nothing runs until you approve it";
      return [
        notice(
          "warn",
          headline,
          "Read what the gateway would run or connect to. Any change to it needs a new approval.",
          !storable && "An approval of this server can't be stored. The screen below says why.",
        ),
        el("div", { class: "unabridged" }, codeBlock("Trust screen", text)),
        el(
          "div",
          { class: "actions" },
          button("Approve", () => approve(fingerprint), { class: "primary" }),
        ),
      ];
    });
  }

  load();
  return panel.node;
}
