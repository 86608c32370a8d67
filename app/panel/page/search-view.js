// Search over the tools of all servers.
/** @import {Tool, View} from "./types.js" */
import { get } from "./api.js";
import { submitButton, textInput } from "./controls.js";
import { el } from "./dom.js";
import { empty, notice, slot } from "./feedback.js";
import { counted } from "./format.js";
import { list, page, pageHead } from "./layout.js";
import { serverHref } from "./routes.js";
import { toolRow } from "./tool-list.js";

/** @param {{tools: Tool[], unlisted: string[]}} answer */
function drawMatches({ tools, unlisted }) {
  const links = unlisted.map((name) => el("a", { href: serverHref(name) }, name));
  return [
    tools.length > 0 && el("h2", {}, `${counted(tools.length, "tool")}, best first`),
    tools.length > 0
      ? list(tools.map((tool) => toolRow(tool, { withServer: true })))
      : empty("No tool matches", "Try other words for what it should do."),
    links.length > 0 &&
      notice(
        "plain",
        "Not searched",
        "These have not been listed yet. Open one to list it.",
        el("div", { class: "actions" }, ...links),
      ),
  ];
}

/** @returns {View} */
export function searchView() {
  const query = textInput("", {
    type: "search",
    required: true,
    "aria-label": "Search words",
    placeholder: "read a file",
  });
  const matches = slot("Searching…");
  matches.show(empty("Find a tool on any server", "Type a name, or say what the tool should do."));
  const form = el("form", { class: "joined", role: "search" }, query);
  const search = () => matches.load(async () => drawMatches(await get(`search?q=${encodeURIComponent(query.value)}`)));
  form.append(submitButton(form, "Search", search));
  return { title: "Search", node: page(pageHead("Search the catalog"), form, matches.node) };
}
