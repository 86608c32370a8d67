// The one tool of the soak's servers, `echo {call, fault, bytes}`, and the faults that need no particular transport.
import { openSync, writeSync } from "node:fs";

import { toolResult } from "../../fixtures/mock-http-server.mjs";

/** In the environment, since a file among a server's arguments would be hashed for trust. */
export const settings = JSON.parse(process.env.SOAK_SERVER);

const record = openSync(settings.record, "a");

const freeze = (milliseconds) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);

const FLOOD_LENGTH = 500;

const notification = (method, params) => ({ jsonrpc: "2.0", method, params });

const commonFaults = {
  kill: () => process.kill(process.pid, "SIGKILL"),
  // It outlasts the call_timeout, so the calls that queue up behind it are answered when nobody waits any more.
  hang: () => freeze(settings.hangMs),
  // Meanwhile it reads nothing, so a large request can't be written to it whole.
  stall: () => Boolean(freeze(100)),
  // Before the result come progress reports and log messages, by turns.
  chatter(messages) {
    const [progress] = messages;
    const log = notification("notifications/message", { level: "error", data: progress.params.message.padEnd(200) });
    const report = (step) => notification(progress.method, { ...progress.params, progress: step });
    messages.splice(1, 0, ...Array.from({ length: FLOOD_LENGTH }, (_, index) => [log, report(index + 2)]).flat());
    return true;
  },
};

/**
 * Records a tools/call and gives the messages that answer it, with an image of that many `bytes`. A fault among `faults` is given those
 * messages, and returns true if they should still be sent.
 */
export function runTool({ id, params }, faults) {
  const { call, fault, bytes } = params.arguments;
  writeSync(record, `${call}\n`);
  const text = `call ${call} on ${settings.name}, edition ${settings.edition}`;
  const messages = [toolResult(id, text)];
  // The sanitiser would cut a text.
  if (bytes) messages[0].result.content.push({ type: "image", mimeType: "image/png", data: "A".repeat(bytes) });
  const progressToken = params._meta?.progressToken;
  if (progressToken !== undefined) {
    const progress = { progressToken, progress: 1, message: text };
    messages.unshift(notification("notifications/progress", progress));
  }
  return !fault || { ...commonFaults, ...faults }[fault](messages, call) === true ? messages : [];
}
