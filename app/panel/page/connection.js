// The connection test, and signing in and out.
/** @import {Problem, Server, TestReport} from "./types.js" */
import { send, serverPath } from "./api.js";
import { button } from "./controls.js";
import { el, region } from "./dom.js";
import { confirmed, notice, problem, slot } from "./feedback.js";
import { counted, headlineOf, webUrl } from "./format.js";
import { refresh } from "./live.js";

const NAMES_SHOWN = 6;

/** @param {TestReport} report */
function drawReport({ tools, error, sign_in_url }) {
  // The server chose this URL, and a `javascript:` one would run as the admin.
  const signIn = webUrl(sign_in_url);
  if (signIn) {
    const link = el("a", { href: signIn.href, rel: "noreferrer", class: "button primary" }, "Sign in");
    const where = `You sign in at ${signIn.host} and come back here. Every client then uses that account.`;
    return notice("warn", "The server asks for a sign-in", where, link);
  }
  if (error) return problem(error);
  const rest = tools.length - NAMES_SHOWN;
  const names = tools.slice(0, NAMES_SHOWN).join(", ") + (rest > 0 ? ` and ${rest.toLocaleString("en")} more` : "");
  return notice("good", `Reachable, with ${counted(tools.length, "tool")}`, names);
}

/** @param {Server} server @param {() => unknown} onReached */
export function connectionPanel({ name }, onReached) {
  const outcome = slot("Connecting…");
  outcome.node.role = "status";
  const recent = region((/** @type {{error: Problem | null, needsSignIn: boolean}} */ { error, needsSignIn }) => [
    needsSignIn
      ? notice(
          "warn",
          headlineOf(error?.message ?? "A sign-in is needed"),
          "Test the connection to get a sign-in link.",
        )
      : error && problem(error),
  ]);

  /** The message of the failure that the last test explained, which need not be shown twice. */
  let explained = "";
  let isTesting = false;

  async function test() {
    isTesting = recent.node.hidden = true;
    await outcome.load(async () => {
      /** @type {TestReport} */
      const report = await send("POST", serverPath(name, "test"));
      explained = report.error?.message ?? "";
      if (report.reachable && !report.error) onReached();
      return [drawReport(report)];
    });
    isTesting = false;
    await refresh();
  }

  async function signOut() {
    const consequence = "The gateway's clients lose that access until someone signs in again.";
    if (!(await confirmed(`Sign out of ${name}?`, consequence, "Sign out"))) return;
    await send("POST", serverPath(name, "logout"));
    outcome.show(notice("good", `Signed out of ${name}.`));
    await refresh();
  }

  const signOutButton = button("Sign out", signOut);
  signOutButton.hidden = true;
  const buttons = [button("Test connection", test), signOutButton];
  return {
    node: el("div", { class: "stack" }, el("div", { class: "actions" }, ...buttons), outcome.node, recent.node),
    test,
    /** @param {Server} server */
    update({ error, state, signed_in }) {
      signOutButton.hidden = !signed_in;
      recent.show({ error, needsSignIn: state === "sign-in-needed" });
      recent.node.hidden = isTesting || (explained !== "" && (!error || error.message === explained));
    },
  };
}
