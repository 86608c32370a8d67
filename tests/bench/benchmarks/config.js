import assert from 'node:assert/strict';
import {mkdtempSync} from 'node:fs';
import path from 'node:path';

import {run, wallMilliseconds} from '../support/process.js';
import {echoServer, tenon, writeConfig} from '../support/programs.js';
import {atMost, median} from '../support/report.js';

export const title = '`tenon list` with 100 and with 1,000 servers, half of them imported';

const timedRounds = 11;

/** @param {string} scratch @param {number} count */
function timeWith(scratch, count) {
  const home = mkdtempSync(path.join(scratch, 'home-'));
  /** @param {string} prefix */
  const half = (prefix) =>
    Object.fromEntries(
      Array.from({length: count / 2}, (_, index) => [prefix + index, {command: echoServer, args: [prefix + index], env: {A: 'b'}}]),
    );
  writeConfig(path.join(home, '.config/tenon/config.yaml'), {servers: half('own'), imports: ['cursor']});
  writeConfig(path.join(home, '.cursor/mcp.json'), {mcpServers: half('imported')});
  const argv = [tenon, 'list', '--json'];
  const prints = run({home, argv}).stdout.trim();
  assert.equal(JSON.parse(prints).servers.length, count);
  return median(Array.from({length: timedRounds}, () => wallMilliseconds({home, argv, prints})));
}

/** @param {string} scratch @returns {import('../support/report.js').Figure[]} */
export function measure(scratch) {
  const [few, many] = [100, 1000].map((count) => timeWith(scratch, count));
  return [
    {name: '100 servers, median', value: few, unit: 'ms'},
    {name: '1,000 servers, median', value: many, unit: 'ms'},
    {name: 'Times as long', value: many / few, target: atMost(12)},
  ];
}
