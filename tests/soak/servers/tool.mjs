// The one tool of the soak's servers, `echo {call, fault}`, and the faults that need no particular transport.
import { openSync, writeSync } from "node:fs";

import { toolResult } from "../../fixtures/mock-http-server.mjs";

/** In the environment, since a file among a server's arguments would be hashed for trust. */
export const settings = JSON.parse(process.env.SOAK_SERVER);

const record = openSync(settings.record, "a");

const freeze = (milliseconds) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);

const commonFaults = {
  kill: () => process.kill(process.pid, "SIGKILL"),
  // It outlasts the call_timeout, so the calls that queue up behind it are answered when nobody waits any more.
  hang: () => freeze(settings.hangMs),
};

/**
 * Records a tools/call and gives the messages that answer it. A fault among `faults` is given those messages, and
 * returns true if they should still be sent.
 */
export function runTool({ id, params }, faults) {
  const { call, fault } = params.arguments;
  writeSync(record, `${call}\n`);
  const text = `call ${call} on ${settings.name}, edition ${settings.edition}`;
  const messages = [toolResult(id, text)];
  const progressToken = params._meta?.progressToken;
  if (progressToken !== undefined) {
    const progress = { progressToken, progress: 1, message: text };
    messages.unshift({ jsonrpc: "2.0", method: "notifications/progress", params: progress });
  }
  return !fault || { ...commonFaults, ...faults }[fault](messages, call) === true ? messages : [];
}
