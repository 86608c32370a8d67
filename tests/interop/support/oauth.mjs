// A protected server `m`, its authorization server, and a browser that records how it was started.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";

import { MockAuthorizationServer } from "../../fixtures/mock-authorization-server.mjs";
import { startProtectedServer } from "../../fixtures/mock-protected-server.mjs";

const BROWSER = join(import.meta.dirname, "../../fixtures/redirect-follower.mjs");

export const CALL = "call m:echo text=hello";
export const SIGN_IN_NEEDED = 5;

/** For the authorization server's `metadata`. */
export const noRegistration = () => ({ registration_endpoint: undefined });

/** All that an error tells the user. */
export const wording = ({ message, hint }) => `${message}\n${hint}`;

/** Sets $BROWSER, and gives a function that lists the arguments of each start. */
function installBrowser(box) {
  const record = box.path("../browser.log");
  const script = `printf '%s\\t' "$@" >> '${record}'; echo >> '${record}'; exec '${BROWSER}' "$@"`;
  box.env.BROWSER = box.script("../browser", script);
  const starts = () => box.read(record).split("\n").slice(0, -1);
  return () => starts().map((line) => line.split("\t").slice(0, -1));
}

/**
 * `authority` and `server` are the options of the two mocks, and `auth` adds to the entry's `auth:`.
 * Gives both mocks, `opened()` for the browser's starts, and `configure(auth, entry)` to write the entry again.
 */
export async function useOAuth(box, context, options = {}) {
  const authority = await MockAuthorizationServer.start(context, options.authority);
  const server = await startProtectedServer(context, authority, options.server);
  const configure = (auth, entry) => box.use({ m: { url: server.url, auth: { scheme: "oauth", ...auth }, ...entry } });
  await configure(options.auth, options.entry);
  return { authority, server, configure, opened: installBrowser(box) };
}

/** A call that may open the browser. */
export async function signIn(box, options) {
  assert.equal(await box.text(`--login ${CALL}`, options), "hello");
}

/** A call that may not. */
export async function callUnattended(box, options) {
  assert.equal(await box.text(CALL, options), "hello");
}

/** The same as useOAuth, after a first sign-in. */
export async function signedIn(box, context, options) {
  const setting = await useOAuth(box, context, options);
  await signIn(box);
  return setting;
}

/** The address that a browser on another machine would end on. */
export async function callbackFor(signInUrl) {
  const response = await fetch(signInUrl, { redirect: "manual" });
  assert.equal(response.status, 302, await response.text());
  return response.headers.get("location");
}

export const signInFiles = (box) =>
  box.filesUnder(`${box.stateFolder}/vault/sign-ins`).filter((file) => file.endsWith(".json"));

/** Keeps a loopback port busy until `release()` or the end of the test. With 0, it picks one. */
export async function occupyPort(context, port = 0) {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(port, "127.0.0.1"), "listening");
  context.after(() => server.close());
  return { port: server.address().port, release: () => once(server.close(), "close") };
}
