import {startGateway} from '../support/gateways.js';
import {atLeast, atMost, median} from '../support/report.js';

export const title = 'calls through a gateway over Streamable HTTP, to the native echo server';

const peers = ['supergateway', 'mcp-proxy', 'mcporter'];
const manyClients = 32;
const rounds = 3;
// Node.js needs some thousands of calls to reach its full speed.
const warmUpSeconds = 5;
const timedSeconds = 3;

/** @param {string} scratch @returns {Promise<import('../support/report.js').Figure[]>} */
export async function measure(scratch) {
  await using running = new AsyncDisposableStack();
  const subjects = [];
  for (const name of ['Tenon', ...peers, 'Bare relay']) {
    const gateway = await startGateway(name, scratch, running);
    gateway.load(manyClients, warmUpSeconds);
    const [times, rates, sizes] = /** @type {number[][]} */ ([[], [], []]);
    subjects.push({gateway, times, rates, sizes});
  }

  // They take turns, so that a change in the machine's load falls on all.
  for (let round = 0; round < rounds; ++round) {
    for (const {gateway, times, rates, sizes} of subjects) {
      times.push(gateway.load(1, timedSeconds).medianMicroseconds);
      rates.push(gateway.load(manyClients, timedSeconds).callsASecond);
      sizes.push(gateway.residentMegabytes());
    }
  }

  const results = subjects.map(({gateway, times, rates, sizes}) => ({
    name: gateway.name,
    time: Math.round(median(times)),
    rate: Math.round(median(rates)),
    size: median(sizes),
  }));
  const [ours] = results;
  const theirs = results.filter(({name}) => peers.includes(name));
  const bestRate = Math.max(...theirs.map(({rate}) => rate));
  const bestTime = Math.min(...theirs.map(({time}) => time));
  const bestSize = Math.min(...theirs.map(({size}) => size));
  return [
    ...results.map(({name, rate}) => ({name: `${name}: ${manyClients} clients`, value: rate, unit: 'calls/s'})),
    {name: "Times the best peer's calls", value: ours.rate / bestRate, target: atLeast(8)},
    ...results.map(({name, time}) => ({name: `${name}: median at 1 client`, value: time, unit: 'µs'})),
    {name: "Share of the best peer's median", value: (100 * ours.time) / bestTime, unit: '%', target: atMost(50)},
    ...results.map(({name, size}) => ({name: `${name}: resident after load`, value: size, unit: 'MB'})),
    {name: "Share of the best peer's memory", value: (100 * ours.size) / bestSize, unit: '%', target: atMost(10)},
  ];
}
