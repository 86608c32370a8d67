// The server that says what it is told to.
import { join } from "node:path";

const PROGRAM = join(import.meta.dirname, "../../fixtures/scripted-server.mjs");

/** Writes the script that fixtures/scripted-server.mjs describes, and gives the server's entry. */
export function scripted(box, name, script) {
  return { command: PROGRAM, env: { SCRIPT: box.write(`../${name}.script.json`, JSON.stringify(script)) } };
}

/** The answers of a server whose tools give these replies, by name. */
export function toolsThatReply(replies, definitions = {}) {
  const tools = Object.keys(replies).map((name) => ({ name, inputSchema: { type: "object" }, ...definitions[name] }));
  const calls = Object.entries(replies).map(([name, reply]) => [`tools/call ${name}`, reply]);
  return { "tools/list": { result: { tools } }, ...Object.fromEntries(calls) };
}
