// Remote servers on loopback.
import { join } from "node:path";

import { MockHttpServer } from "../../fixtures/mock-http-server.mjs";
import { packageProgram } from "./servers.mjs";

const LOOPBACK = join(import.meta.dirname, "../../fixtures/loopback.mjs");

/** Starts the mock and makes it the server `m`. `entry` adds to its entry, and `settings` to the file. */
export async function useMock(box, context, { entry, settings, ...options } = {}) {
  const server = await MockHttpServer.start(context, options);
  await box.use({ m: { url: server.url, ...entry } }, settings);
  return server;
}

/** A fault for the mock that takes over the requests of one kind. */
export const on = (what, act) => (exchange, server) => exchange.what === what && act(exchange, server);

/** Starts the everything server as "streamableHttp" or "sse", and gives its URL. */
export async function startEverything(box, mode) {
  const args = ["--import", LOOPBACK, packageProgram("mcp-server-everything"), mode];
  const server = box.spawn(process.execPath, args, { env: { PORT: "0" } });
  const listening = /loopback port (\d+)\n/;
  await server.sees(listening);
  return `http://127.0.0.1:${server.output.match(listening)[1]}/${mode === "sse" ? "sse" : "mcp"}`;
}
