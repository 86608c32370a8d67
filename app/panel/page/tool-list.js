// Tools with a switch each. Only one page of them is in the document, however many there are.
/** @import {Tool} from "./types.js" */
import { send, serverPath } from "./api.js";
import { button, textInput, toggle } from "./controls.js";
import { el, fill, newId } from "./dom.js";
import { badge, empty } from "./feedback.js";
import { counted } from "./format.js";
import { list } from "./layout.js";
import { refresh } from "./live.js";
import { serverHref } from "./routes.js";
import { toolForm } from "./tool-form.js";

const PAGE_SIZE = 25;

/** @type {Partial<Record<Tool["switch"], string>>} */
const LOCKS = {
  locked: "A config file filters this tool out. The panel can't undo that.",
  held: 'Held back, because its definition has changed. Accept it with "tenon review" on the gateway\'s machine.',
};

/** @param {Tool} tool @param {{withServer?: boolean}} [options] */
export function toolRow(tool, { withServer = false } = {}) {
  const label = withServer ? `${tool.server}:${tool.name}` : tool.name;
  const description = el("p", { class: "clamp prose" }, tool.description);
  const lock = LOCKS[tool.switch];
  const reason = lock && el("p", { class: "meta", id: newId() }, lock);
  const drawer = el("div", { class: "drawer", hidden: true });

  /** @param {boolean} open */
  function unfold(open) {
    if (open && !drawer.hasChildNodes()) drawer.append(toolForm(tool));
    drawer.hidden = !open;
    description.classList.toggle("clamp", !open);
    opener.ariaExpanded = String(open);
  }
  const opener = button("Try", () => unfold(opener.ariaExpanded !== "true"), {
    "aria-label": `Try ${label}`,
    "aria-expanded": "false",
  });

  const onOff = toggle(label, async (on) => {
    await send("PUT", serverPath(tool.server, "tools", tool.name, "switch"), { on });
    tool.switch = on ? "on" : "off";
    refresh();
  });
  onOff.set(tool.switch);
  if (reason) onOff.node.setAttribute("aria-describedby", reason.id);

  const heading = el(
    "div",
    { class: "titled" },
    el(
      "h3",
      { class: "mono" },
      withServer && el("a", { href: serverHref(tool.server) }, tool.server),
      withServer && ":",
      tool.name,
    ),
    tool.read_only && badge("plain", "Read-only"),
    tool.destructive && badge("warn", "Destructive"),
  );
  return el(
    "li",
    { class: "row tool" },
    el("div", { class: "row-main" }, heading, tool.description && description, reason),
    el("div", { class: "row-side" }, opener, onOff.node),
    drawer,
  );
}

/** @param {Tool[]} tools */
export function toolList(tools) {
  if (tools.length === 0) return empty("This server has no tools", "It may offer only resources or prompts.");

  const texts = tools.map((tool) => `${tool.name} ${tool.description ?? ""}`.toLowerCase());
  let matches = tools;
  let start = 0;

  const filter = textInput("", { type: "search", "aria-label": "Filter tools", placeholder: "Filter tools" });
  const range = el("span", { class: "meta", role: "status" });
  const previous = button("Previous", () => showFrom(start - PAGE_SIZE));
  const next = button("Next", () => showFrom(start + PAGE_SIZE));
  const rows = el("div");

  /** @param {number} first */
  function showFrom(first) {
    start = first;
    const shown = matches.slice(start, start + PAGE_SIZE);
    const isPaged = matches.length > PAGE_SIZE;
    const total = counted(matches.length, "tool");
    range.textContent = isPaged ? `${start + 1}–${start + shown.length} of ${total}` : total;
    previous.hidden = next.hidden = !isPaged;
    previous.ariaDisabled = String(start === 0);
    next.ariaDisabled = String(start + PAGE_SIZE >= matches.length);
    fill(
      rows,
      shown.length > 0 ? list(shown.map((tool) => toolRow(tool))) : empty("No tool matches", "Try fewer words."),
    );
  }

  filter.addEventListener("input", () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    matches = tools.filter((_, index) => words.every((word) => texts[index].includes(word)));
    showFrom(0);
  });
  showFrom(0);
  const bar = el("div", { class: "toolbar" }, filter, el("div", { class: "actions" }, range, previous, next));
  return el("div", { class: "stack" }, bar, rows);
}
