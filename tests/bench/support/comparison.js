// Loads several gateways in turns, so that a change in the machine's load falls on all.
import {startGateway} from './gateways.js';
import {median} from './report.js';

/**
 * @typedef {object} Subject
 * @property {string} name
 * @property {(home: string) => import('./gateways.js').Recipe} recipe
 * @property {string} [revision] What its clients speak.
 */

export const manyClients = 32;

/**
 * Loads each gateway with one client and with many. Gives each one's samples, by round, and their medians.
 * @param {Subject[]} subjects @param {string} scratch
 * @param {{warmUp: number, timed: number, rounds: number}} plan The times are in seconds.
 */
export async function compareGateways(subjects, scratch, {warmUp, timed, rounds}) {
  await using running = new AsyncDisposableStack();
  const started = [];
  for (const {name, recipe, revision} of subjects) {
    const gateway = await startGateway(recipe, scratch, running);
    gateway.load(manyClients, warmUp, revision);
    const [times, rates, sizes] = /** @type {number[][]} */ ([[], [], []]);
    started.push({name, revision, gateway, times, rates, sizes});
  }
  for (let round = 0; round < rounds; ++round) {
    // So that none always follows the same other.
    const inTurn = round % 2 === 0 ? started : started.toReversed();
    for (const {gateway, revision, times} of inTurn) times.push(gateway.load(1, timed, revision).medianMicroseconds);
    for (const {gateway, revision, rates, sizes} of inTurn) {
      rates.push(gateway.load(manyClients, timed, revision).callsASecond);
      sizes.push(gateway.residentMegabytes());
    }
  }
  return started.map(({name, times, rates, sizes}) => ({
    name,
    times,
    rates,
    time: Math.round(median(times)),
    rate: Math.round(median(rates)),
    size: median(sizes),
  }));
}
