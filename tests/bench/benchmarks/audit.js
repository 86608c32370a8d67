import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import path from 'node:path';

import {compareGateways, manyClients} from '../support/comparison.js';
import {tenonWith} from '../support/gateways.js';
import {atLeast, medianRatio} from '../support/report.js';
import {REVISIONS} from '../support/revisions.js';

export const title = 'the gateway with the audit log and without, before the native echo server';

/** @param {string} scratch @returns {Promise<import('../support/report.js').Figure[]>} */
export async function measure(scratch) {
  const figures = [];
  for (const revision of REVISIONS) {
    const log = path.join(scratch, `audit-${revision}.jsonl`);
    const subjects = [
      {name: `With the log, ${revision}`, recipe: tenonWith(undefined, {audit: {path: log}}), revision},
      {name: `Without, ${revision}`, recipe: tenonWith(), revision},
    ];
    const both = await compareGateways(subjects, scratch, {warmUp: 0.5, timed: 0.4, rounds: 9});
    assert.ok(readFileSync(log).includes('"echo"'), 'the audit log should hold the calls');
    const [logged, plain] = both;
    figures.push(
      ...both.map(({name, rate}) => ({name: `${name}: ${manyClients} clients`, value: rate, unit: 'calls/s'})),
      {name: `Times the calls without, ${revision}`, value: medianRatio(logged.rates, plain.rates), target: atLeast(0.85)},
      ...both.map(({name, time}) => ({name: `${name}: median at 1 client`, value: time, unit: 'µs'})),
    );
  }
  return figures;
}
