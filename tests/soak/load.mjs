// The load: clients that come, call and go, in both eras.
import { setTimeout as delay } from "node:timers/promises";

import { Client } from "./client.mjs";

const MEAN_CALLS_IN_A_SESSION = 200;
const PAUSE_AFTER_FAILURE_MS = 200;
export const LARGE_REQUEST_BYTES = 300_000;

const oneIn = (count) => Math.random() * count < 1;
const anyOf = (items) => items[Math.floor(Math.random() * items.length)];

/** From connecting to leaving. `choose` gives the server for each call. */
async function runSession(client, choose, { checker, isOver }) {
  if (!(await checker.open(client, { listens: oneIn(4) }))) return delay(PAUSE_AFTER_FAILURE_MS);
  if (oneIn(4)) await checker.list(client);
  do {
    const signal = oneIn(200) ? AbortSignal.timeout(anyOf([1, 10, 100])) : undefined;
    const padding = oneIn(1000) ? LARGE_REQUEST_BYTES : 0;
    const { succeeded } = await checker.call(client, choose(), { progress: oneIn(10), padding, signal });
    if (!succeeded) await delay(PAUSE_AFTER_FAILURE_MS);
  } while (!isOver() && !oneIn(MEAN_CALLS_IN_A_SESSION));
  return checker.close(client, { polite: !oneIn(4) });
}

/** Fills the cache of lists. Otherwise all the first clients would connect to the `per_client` server, and use it up. */
export async function listOnce({ gateway, checker }) {
  const client = new Client(gateway, "first", false);
  if (await checker.open(client)) await checker.list(client);
  await checker.close(client);
}

/** Keeps that many clients busy until `isOver()`. */
export async function runClients(size, world) {
  const servers = world.serverSet.servers.filter(({ perClient }) => !perClient);
  const steady = servers.filter(({ faults }) => faults.length === 0);
  const runClient = async (_, number) => {
    // If all could call a server that hangs, all would soon be waiting for it.
    const favourite = servers[(number >> 1) % servers.length];
    const choose = () => (oneIn(2) ? favourite : anyOf(steady));
    while (!world.isOver()) await runSession(new Client(world.gateway, `client-${number}`, number % 2 === 0), choose, world);
  };
  await Promise.all(Array.from({ length: size }, runClient));
}
