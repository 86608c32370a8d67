// One server: its facts and switch, and whichever of the trust screen, the test and the tools apply.
/** @import {Server, Tool, View} from "./types.js" */
import { get, send, serverPath } from "./api.js";
import { connectionPanel } from "./connection.js";
import { button, toggle } from "./controls.js";
import { el, fill, region } from "./dom.js";
import { confirmed, empty, notice, slot, toast } from "./feedback.js";
import { backLink, card, code, page, pageHead, section } from "./layout.js";
import { refresh } from "./live.js";
import { logsPanel } from "./logs.js";
import { serverHref } from "./routes.js";
import { isEditable, originOf, stateBadge, toolCount } from "./server-facts.js";
import { toolList } from "./tool-list.js";
import { trustPanel } from "./trust.js";

/** @param {Server} server */
function drawFacts(server) {
  /** @type {[string, Node | string][]} */
  const facts = [
    ["State", stateBadge(server)],
    ["Offers", toolCount(server)],
    ["Transport", server.transport],
    ["Target", code(server.target)],
    ["Origin", originOf(server)],
  ];
  return [
    server.description && el("p", {}, server.description),
    el("dl", {}, ...facts.flatMap(([term, value]) => [el("dt", {}, term), el("dd", {}, value)])),
    server.switch === "locked" &&
      notice("plain", "A config file switches this server off", "The panel can't undo that."),
  ];
}

/** @param {string} name */
function entryActions(name) {
  async function remove() {
    const consequence = "Clients lose its tools at once. Its secrets, sign-in, approval and switches are deleted.";
    if (!(await confirmed(`Remove the server "${name}"?`, consequence, "Remove"))) return;
    await send("DELETE", serverPath(name));
    location.hash = "#servers";
    toast(notice("good", `Removed ${name}.`));
    await refresh();
  }
  return [
    el("a", { href: serverHref(name, "edit"), class: "button" }, "Edit"),
    button("Remove", remove, { class: "danger" }),
  ];
}

/**
 * The test and the tools, for a server that may run.
 * @param {Server} server
 */
function usablePanels(server) {
  const tools = slot("Listing the tools…");
  /** @type {Tool[] | undefined} */
  let listed;
  async function listTools() {
    const fetchTools = () => get(serverPath(server.name, "tools"));
    // A list that has not changed stays, with its filter and open forms.
    const answer = listed ? await fetchTools().catch(() => undefined) : undefined;
    if (answer && JSON.stringify(listed) === JSON.stringify(answer.tools)) return;
    await tools.load(async () => {
      const { tools: found } = answer ?? (await fetchTools());
      listed = found;
      return [toolList(found)];
    });
    await refresh();
  }

  const connection = connectionPanel(server, listTools);
  tools.show(empty("No tools to show yet", "They appear once a connection test succeeds."));
  if (server.state === "idle" || server.state === "connected") {
    // The first contact is a test, because that explains a failure and offers a sign-in.
    if (server.tools === null) connection.test();
    else listTools();
  }
  return { nodes: [section("Connection", connection.node), section("Tools", tools.node)], update: connection.update };
}

/** @param {Server} server @returns {{nodes: HTMLElement[], update?: (server: Server) => void}} */
function panelsFor(server) {
  if (server.state === "untrusted") return { nodes: [section("Approval", trustPanel(server.name))] };
  if (server.state !== "disabled") return usablePanels(server);
  return { nodes: [empty("This server is off", "Clients get none of its tools, and it can't be tested.")] };
}

/** @param {string} name @returns {View} */
export function serverView(name) {
  const facts = region(drawFacts);
  const actions = region((/** @type {boolean} */ editable) => [
    editable && el("div", { class: "actions" }, ...entryActions(name)),
  ]);
  const onOff = toggle("Enabled", async (on) => {
    await send("PUT", serverPath(name, "switch"), { on });
    await refresh();
  });
  const onOffLabel = el("label", { class: "choice" }, onOff.node, "Enabled");
  const head = pageHead(name, onOffLabel, actions.node);
  const stage = page();
  const body = page(card(facts.node), stage, logsPanel(name));
  const missing = empty("There is no such server", "It may have been removed.");

  /** @type {ReturnType<typeof panelsFor> | undefined} */
  let panels;
  let shownStage = "";
  /** @param {Server} server */
  function showStage(server) {
    const current = server.state === "untrusted" || server.state === "disabled" ? server.state : "usable";
    if (current !== shownStage) {
      const hadFocus = stage.contains(document.activeElement);
      shownStage = current;
      panels = panelsFor(server);
      fill(stage, ...panels.nodes);
      if (hadFocus) head.querySelector("h1")?.focus();
    }
    panels?.update?.(server);
  }

  return {
    title: name,
    node: page(backLink("#servers", "Integrations"), head, missing, body),
    update({ servers }) {
      const server = servers.find((each) => each.name === name);
      missing.hidden = Boolean(server);
      body.hidden = onOffLabel.hidden = !server;
      actions.show(Boolean(server && isEditable(server)));
      if (!server) return;
      facts.show(server);
      onOff.set(server.switch);
      showStage(server);
    },
  };
}
