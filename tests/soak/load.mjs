// The load: clients that come, call and go, in both eras.
import { setTimeout as delay } from "node:timers/promises";

import { Client } from "./client.mjs";

const MEAN_CALLS_IN_A_SESSION = 200;
const PAUSE_AFTER_FAILURE_MS = 200;

const oneIn = (count) => Math.random() * count < 1;
const anyOf = (items) => items[Math.floor(Math.random() * items.length)];

/** From connecting to leaving. `choose` gives the server for each call. */
async function runSession(client, choose, { checker, isOver }) {
  await client.open({ listens: oneIn(4) });
  if (oneIn(4)) await checker.list(client);
  do {
    const signal = oneIn(200) ? AbortSignal.timeout(anyOf([1, 10, 100])) : undefined;
    const { succeeded } = await checker.call(client, choose(), { progress: oneIn(10), signal });
    if (!succeeded) await delay(PAUSE_AFTER_FAILURE_MS);
  } while (!isOver() && !oneIn(MEAN_CALLS_IN_A_SESSION));
  await client.close({ polite: !oneIn(4) });
}

/** Keeps that many clients busy until `isOver()`. */
export async function runClients(size, world) {
  const { servers } = world.serverSet;
  const steady = servers.filter(({ faults }) => faults.length === 0);
  const runClient = async (_, number) => {
    // If all could call a server that hangs, all would soon be waiting for it.
    const favourite = servers[(number >> 1) % servers.length];
    const choose = () => (oneIn(2) ? favourite : anyOf(steady));
    while (!world.isOver()) await runSession(new Client(world.gateway, `client-${number}`, number % 2 === 0), choose, world);
  };
  await Promise.all(Array.from({ length: size }, runClient));
}
