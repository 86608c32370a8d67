import assert from 'node:assert/strict';

import {startHttpServer} from '../support/http-server.js';
import {run} from '../support/process.js';
import {benchClient, configureTenon, sdkClient} from '../support/programs.js';
import {atLeast, median} from '../support/report.js';

export const title = 'calls in a row over Streamable HTTP, against the native echo server';

const revisions = ['2026-07-28', '2025-11-25'];
const rounds = 3;
// Node.js needs over a thousand calls to reach its full speed.
const warmUpCalls = 2000;
const timedCalls = 1000;

/** @param {string} home @param {string[]} client */
function callsASecond(home, client) {
  const rate = Number(run({home, argv: [...client, `${warmUpCalls}`, `${timedCalls}`]}).stdout);
  assert.ok(rate > 0, `${client.join(' ')} reported no measurement`);
  return Math.round(rate);
}

/** @param {string} home @returns {Promise<import('../support/report.js').Figure[]>} */
export async function measure(home) {
  await using server = await startHttpServer();
  const figures = [];
  for (const revision of revisions) {
    configureTenon(home, {example: {url: server.url, protocol: revision}});
    const [ours, theirs, accepted, streaks] = /** @type {number[][]} */ ([[], [], [], []]);
    // They take turns, so that a change in the machine's load falls on both.
    for (let round = 0; round < rounds; ++round) {
      const before = await server.counts();
      ours.push(callsASecond(home, [benchClient, 'rate', 'example:echo']));
      const after = await server.counts();
      accepted.push(after.accepted - before.accepted);
      streaks.push(after.streak);
      theirs.push(callsASecond(home, [process.execPath, sdkClient, server.url, revision]));
    }
    figures.push(
      {name: `${revision}: Tenon's library`, value: median(ours), unit: 'calls/s'},
      {name: `${revision}: TypeScript SDK`, value: median(theirs), unit: 'calls/s'},
      {name: `${revision}: times as many calls`, value: median(ours) / median(theirs), target: atLeast(3)},
      {name: `${revision}: POSTs in a row on one connection`, value: Math.min(...streaks), target: atLeast(timedCalls)},
      {name: `${revision}: connections opened`, value: Math.max(...accepted)},
    );
  }
  return figures;
}
