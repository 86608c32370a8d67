import {compareGateways, manyClients} from '../support/comparison.js';
import {tenonWith} from '../support/gateways.js';
import {startHttpServer} from '../support/http-server.js';
import {nginxBefore} from '../support/nginx.js';
import {atLeast, atMost, medianRatio} from '../support/report.js';
import {REVISIONS} from '../support/revisions.js';

export const title = 'the gateway and nginx, forwarding to the same HTTP server';

/** @param {string} scratch @returns {Promise<import('../support/report.js').Figure[]>} */
export async function measure(scratch) {
  await using server = await startHttpServer();
  const figures = [];
  for (const revision of REVISIONS) {
    const subjects = [
      {name: `Tenon, ${revision}`, recipe: tenonWith({example: {url: server.url}}), revision},
      {name: `nginx, ${revision}`, recipe: await nginxBefore(server.url), revision},
    ];
    const both = await compareGateways(subjects, scratch, {warmUp: 0.5, timed: 0.4, rounds: 9});
    const [ours, theirs] = both;
    figures.push(
      ...both.map(({name, rate}) => ({name, value: rate, unit: 'calls/s', chart: `HTTP server, ${manyClients} clients`})),
      {name: `Times nginx's calls, ${revision}`, value: medianRatio(ours.rates, theirs.rates), target: atLeast(0.9)},
      ...both.map(({name, time}) => ({name, value: time, unit: 'µs', chart: 'HTTP server, median at 1 client'})),
      {name: `Times nginx's median, ${revision}`, value: medianRatio(ours.times, theirs.times), target: atMost(1)},
    );
  }
  return figures;
}
