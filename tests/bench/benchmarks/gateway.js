import {compareGateways, manyClients} from '../support/comparison.js';
import {bareRelay, peers, tenonWith} from '../support/gateways.js';
import {atLeast, atMost, medianRatio} from '../support/report.js';
import {REVISIONS} from '../support/revisions.js';

export const title = 'calls through a gateway over Streamable HTTP, to the native echo server on stdio';

/** @param {string} scratch @returns {Promise<import('../support/report.js').Figure[]>} */
export async function measure(scratch) {
  const subjects = [
    ...REVISIONS.map((revision) => ({name: `Tenon, ${revision}`, recipe: tenonWith(), revision})),
    ...Object.entries(peers).map(([name, recipe]) => ({name, recipe})),
    {name: 'Bare relay', recipe: bareRelay},
  ];
  // Node.js needs some thousands of calls to reach its full speed.
  const results = await compareGateways(subjects, scratch, {warmUp: 5, timed: 2, rounds: 5});
  const [ours, theirs, relay] = [results.slice(0, REVISIONS.length), results.slice(REVISIONS.length, -1), results[results.length - 1]];
  const [busiest] = theirs.toSorted((a, b) => b.rate - a.rate);
  const [quickest] = theirs.toSorted((a, b) => a.time - b.time);
  const [smallest] = theirs.toSorted((a, b) => a.size - b.size);
  return [
    ...results.map(({name, rate}) => ({name, value: rate, unit: 'calls/s', chart: `Stdio server, ${manyClients} clients`})),
    ...ours.map(({name, rates}) => ({name: `${name}: times ${busiest.name}'s calls`, value: medianRatio(rates, busiest.rates), target: atLeast(15)})),
    ...results.map(({name, time}) => ({name, value: time, unit: 'µs', chart: 'Stdio server, median at 1 client'})),
    ...ours.flatMap(({name, times}) => [
      {name: `${name}: share of ${quickest.name}'s median`, value: 100 * medianRatio(times, quickest.times), unit: '%', target: atMost(50)},
      {name: `${name}: times the bare relay's median`, value: medianRatio(times, relay.times)},
    ]),
    ...results.map((result) => ({
      name: result.name,
      value: result.size,
      unit: 'MB',
      chart: 'Resident after load',
      target: ours.includes(result) ? atMost(15) : undefined,
    })),
    ...ours.map(({name, size}) => ({name: `${name}: share of ${smallest.name}'s memory`, value: (100 * size) / smallest.size, unit: '%', target: atMost(10)})),
  ];
}
