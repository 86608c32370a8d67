// Access to the panel itself.
/** @import {View} from "./types.js" */
import { send, session } from "./api.js";
import { button, copyField } from "./controls.js";
import { el } from "./dom.js";
import { confirmed, notice, slot } from "./feedback.js";
import { card, code, page, pageHead, section } from "./layout.js";
import { refresh } from "./live.js";

async function endSession() {
  if (!(await confirmed("End this session?", "You will need a new one-time link to come back.", "End session"))) return;
  await send("DELETE", "session");
  await refresh();
}

/** @returns {View} */
export function adminView() {
  const invitation = slot("Making a link…");
  invitation.node.role = "status";
  const invite = () =>
    invitation.load(async () => {
      const { url } = await send("POST", "invitations");
      return [copyField("One-time link", url, "Whoever opens it first becomes an admin. Send it privately.")];
    });

  const node = page(
    pageHead("Admin"),
    section(
      "Access",
      card(
        el("p", {}, "A link lets one more browser manage this gateway."),
        el(
          "div",
          { class: "actions" },
          button("New admin link", invite),
          button("End session", endSession, { class: "danger" }),
        ),
        invitation.node,
      ),
    ),
    section(
      "OAuth",
      card(copyField("Callback URL", session.callback_url, "The redirect URI to register with a provider.")),
    ),
    el("p", { class: "meta" }, `Tenon ${session.version}`),
  );
  return { title: "Admin", node };
}

/** @param {boolean} cameByBadLink @returns {View} */
export function signedOutView(cameByBadLink) {
  const node = page(
    pageHead("You are signed out"),
    cameByBadLink && notice("warn", "That link was used or has expired", "Each link works once."),
    card(
      el("p", {}, "Open the one-time link that ", code("tenon serve --panel"), " prints when it starts."),
      el(
        "p",
        {},
        "An admin who is signed in can also make you a new link, under Admin. An agent's token does not work here.",
      ),
    ),
  );
  return { title: "Signed out", node };
}
