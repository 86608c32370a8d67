import { setTimeout as delay } from "node:timers/promises";

/** How long anything may take. Only a failing test waits this long, so it can allow for a busy machine. */
export const WAIT_LIMIT_MS = 60_000;

/** Polls until `probe` gives something truthy, and returns that. `what` may be a function, for a late description. */
export async function until(what, probe) {
  const deadline = Date.now() + WAIT_LIMIT_MS;
  for (;;) {
    const found = await probe();
    if (found) return found;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${typeof what === "function" ? what() : what}`);
    await delay(20);
  }
}
