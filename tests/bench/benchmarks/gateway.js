import {compareGateways, manyClients, recipes} from '../support/gateways.js';
import {atLeast, atMost} from '../support/report.js';

export const title = 'calls through a gateway over Streamable HTTP, to the native echo server';

/** @param {string} scratch @returns {Promise<import('../support/report.js').Figure[]>} */
export async function measure(scratch) {
  // Node.js needs some thousands of calls to reach its full speed.
  const results = await compareGateways(recipes, scratch, {warmUp: 5, timed: 3});
  const [ours, peers, relay] = [results[0], results.slice(1, -1), results[results.length - 1]];
  const bestRate = Math.max(...peers.map(({rate}) => rate));
  const bestTime = Math.min(...peers.map(({time}) => time));
  const bestSize = Math.min(...peers.map(({size}) => size));
  return [
    ...results.map(({name, rate}) => ({name, value: rate, unit: 'calls/s', chart: `Gateway, ${manyClients} clients`})),
    {name: "Times the best peer's calls", value: ours.rate / bestRate, target: atLeast(8)},
    ...results.map(({name, time}) => ({name, value: time, unit: 'µs', chart: 'Gateway, median at 1 client'})),
    {name: "Share of the best peer's median", value: (100 * ours.time) / bestTime, unit: '%', target: atMost(50)},
    {name: "Times the bare relay's median", value: ours.time / relay.time},
    ...results.map(({name, size}) => ({name, value: size, unit: 'MB', chart: 'Gateway, resident after load'})),
    {name: "Share of the best peer's memory", value: (100 * ours.size) / bestSize, unit: '%', target: atMost(10)},
  ];
}
