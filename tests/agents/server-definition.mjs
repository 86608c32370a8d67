// A server for fixtures/sdk-server.mjs, with tools that show what reached it.
//
// Environment
//   START_DELAY_MS  How long it takes to start.
//   START_FILE      It starts only once this file is there.
//   INSTRUCTIONS    Its instructions for the model.
//   GIVEN_*         What the tool `variables` answers with.
import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";

import { McpServer } from "@modelcontextprotocol/server";

await delay(Number(process.env.START_DELAY_MS ?? 0));
while (process.env.START_FILE && !existsSync(process.env.START_FILE)) await delay(100);

const answering = (text) => () => ({ content: [{ type: "text", text }] });

/** Backwards, since Tenon masks a secret that a server repeats. */
const given = Object.entries(process.env)
  .filter(([name]) => name.startsWith("GIVEN_"))
  .map(([name, value]) => `${name}=${[...value].reverse().join("")};`);

export function createServer() {
  const server = new McpServer({ name: "agents", version: "1" }, { instructions: process.env.INSTRUCTIONS });
  const addReader = (name, description, text) =>
    server.registerTool(name, { description, annotations: { readOnlyHint: true } }, answering(text));
  addReader("variables", "Shows its variables.", given.join("\n") || "none given");
  for (const side of ["north", "south"]) {
    addReader(`list_every_open_request_for_review_in_the_region_${side}`, `Lists the ${side}.`, `listed the ${side}`);
  }
  server.registerTool("erase", { description: "Erases everything." }, answering("erased everything"));
  return server;
}
