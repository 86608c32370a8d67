// How a server's state and origin are worded.
/** @import {Tone} from "./feedback.js" */
/** @import {Server} from "./types.js" */
import { badge } from "./feedback.js";
import { counted } from "./format.js";

/** @type {Record<Server["state"], [Tone, string]>} */
const STATES = {
  connected: ["good", "Connected"],
  idle: ["plain", "Idle"],
  disabled: ["plain", "Off"],
  untrusted: ["warn", "Needs approval"],
  "sign-in-needed": ["warn", "Needs sign-in"],
  failed: ["bad", "Failed"],
};

/** @param {Server} server */
export const stateBadge = ({ state }) => badge(...STATES[state]);

/** @param {Server} server */
export const isEditable = ({ product }) => product === "panel";

/** @param {Server} server */
export function originOf(server) {
  if (isEditable(server)) return "Added in the panel";
  const isImported = server.product && server.product !== "tenon";
  return isImported ? `${server.origin} (${server.product})` : server.origin;
}

/** @param {Server} server */
export const toolCount = ({ tools }) => (tools === null ? "Not listed yet" : counted(tools, "tool"));
