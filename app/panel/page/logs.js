// The log view of a server's page.
/** @import {LogEntry} from "./types.js" */
import { get, serverPath } from "./api.js";
import { button } from "./controls.js";
import { el } from "./dom.js";
import { empty, slot } from "./feedback.js";
import { timestamp } from "./format.js";
import { codeBlock } from "./layout.js";

/** @param {LogEntry} entry */
function logLine({ time, origin, level, text }) {
  const source = [origin, level].filter(Boolean).join(" ");
  return el("div", {}, el("span", { class: "meta" }, timestamp(time), ` ${source} `), text);
}

/**
 * A server's logs, which are read when they are unfolded.
 * @param {string} name
 */
export function logsPanel(name) {
  const lines = slot("Reading the logs…");
  async function load() {
    await lines.load(async () => {
      /** @type {{entries: LogEntry[]}} */
      const { entries } = await get(serverPath(name, "logs"));
      if (entries.length === 0)
        return [empty("Nothing is logged yet", "The server's stderr and log messages appear here.")];
      return [codeBlock("Log lines", ...entries.map(logLine))];
    });
    const block = lines.node.querySelector("pre");
    block?.scrollTo(0, block.scrollHeight);
  }

  const content = el("div", { class: "stack" }, lines.node, el("div", { class: "actions" }, button("Refresh", load)));
  const node = el("details", {}, el("summary", {}, "Logs"), content);
  node.addEventListener("toggle", () => node.open && load());
  return node;
}
