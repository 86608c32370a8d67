import assert from 'node:assert/strict';
import {mkdtempSync} from 'node:fs';
import path from 'node:path';

import {makeCatalog} from '../support/catalog.js';
import {manyClients} from '../support/comparison.js';
import {startGateway, tenonWith} from '../support/gateways.js';
import {echoServer} from '../support/programs.js';
import {atMost} from '../support/report.js';
import {medianMilliseconds, post} from '../support/requests.js';

export const title = 'the gateway with ten times the tools, and with ten times the servers';

const echoTools = 2;
const ownTools = 1;

/** @param {string} scratch @param {object} others Beside one echo server. @param {number} theirTools */
async function observe(scratch, others, theirTools) {
  await using running = new AsyncDisposableStack();
  const recipe = tenonWith({example: {command: echoServer}, ...others}, {gateway: {list_wait: 120}});
  const gateway = await startGateway(recipe, scratch, running);
  const list = () => post(gateway, 'tools/list');
  const first = await medianMilliseconds(1, list);
  assert.equal(JSON.parse(`${await list()}`).result.tools.length, theirTools + echoTools + ownTools);
  const later = await medianMilliseconds(11, list);
  gateway.load(manyClients, 1);
  return [
    {name: 'first listing', value: first, unit: 'ms'},
    {name: 'later listings', value: later, unit: 'ms'},
    {name: 'median call', value: gateway.load(1, 3).medianMicroseconds, unit: 'µs', mostGrowth: 1.5},
    {name: 'resident', value: gateway.residentMegabytes(), unit: 'MB'},
  ];
}

/** @param {string} scratch @param {number} count */
function withTools(scratch, count) {
  return observe(scratch, makeCatalog(mkdtempSync(path.join(scratch, 'tools-')), count, 1).servers, count);
}

/** @param {string} scratch @param {number} count */
function withServers(scratch, count) {
  const others = Array.from({length: count - 1}, (_, index) => [`echo${index}`, {command: echoServer, env: {N: index}}]);
  return observe(scratch, Object.fromEntries(others), others.length * echoTools);
}

/** @param {string} scratch @returns {Promise<import('../support/report.js').Figure[]>} */
export async function measure(scratch) {
  const figures = [];
  for (const [things, count, observeWith] of /** @type {const} */ ([['tools', 1000, withTools], ['servers', 10, withServers]])) {
    const [few, many] = [await observeWith(scratch, count), await observeWith(scratch, 10 * count)];
    for (const [index, {name, value, unit, mostGrowth = 15}] of few.entries()) {
      figures.push(
        {name: `${count} ${things}: ${name}`, value, unit},
        {name: `${10 * count} ${things}: ${name}`, value: many[index].value, unit},
        {name: 'Times as much', value: many[index].value / value, target: atMost(mostGrowth)},
      );
    }
  }
  return figures;
}
