import assert from 'node:assert/strict';
import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {mkdtempSync} from 'node:fs';
import path from 'node:path';
import {createInterface} from 'node:readline';

import {makeCatalog, wordSource} from '../support/catalog.js';
import {configureTenon, tenon} from '../support/programs.js';
import {under} from '../support/report.js';
import {medianMilliseconds} from '../support/requests.js';

export const title = 'search in a running gateway, and the size of its listing';

/** A gateway on stdio, whose servers are waited for. @param {string} home @param {string} mode */
async function connect(home, mode) {
  const env = {PATH: process.env.PATH, HOME: home};
  const child = spawn(tenon, ['serve', '--mode', mode], {cwd: home, env, stdio: ['pipe', 'pipe', 'inherit']});
  const lines = createInterface({input: child.stdout})[Symbol.asyncIterator]();
  /** @param {string} method @param {object} params */
  async function ask(method, params = {}) {
    child.stdin.write(`${JSON.stringify({jsonrpc: '2.0', id: 1, method, params})}\n`);
    for (;;) {
      const {id, result, error} = JSON.parse((await lines.next()).value ?? '');
      assert.ifError(error);
      if (id) return result;
    }
  }
  await ask('initialize', {protocolVersion: '2025-11-25', capabilities: {}, clientInfo: {name: 'bench', version: '1'}});
  return {
    ask,
    async [Symbol.asyncDispose]() {
      child.stdin.end();
      await once(child, 'exit');
    },
  };
}

/** @param {string} scratch @param {number} toolCount @param {number} serverCount */
function setUp(scratch, toolCount, serverCount) {
  const home = mkdtempSync(path.join(scratch, 'home-'));
  const {tools, servers} = makeCatalog(home, toolCount, serverCount);
  configureTenon(home, servers, {gateway: {list_wait: 120}});
  return {home, tools};
}

/** @param {string} scratch */
async function measureSpeed(scratch) {
  const {home, tools} = setUp(scratch, 10_000, 70);
  await using gateway = await connect(home, 'search');
  /** @param {string} query @returns {Promise<{name: string}[]>} */
  const search = async (query) => {
    const {content} = await gateway.ask('tools/call', {name: 'search_tools', arguments: {query}});
    const found = JSON.parse(content[0].text);
    assert.deepEqual([found.tools.length, found.unavailable], [10, undefined]);
    return found.tools;
  };
  const sought = tools[7777];
  assert.ok((await search(sought.description))[0].name.endsWith(sought.name));

  const words = wordSource(2);
  const text = JSON.stringify({tools});
  return {searching: await medianMilliseconds(1001, () => search(words(8))), parsing: await medianMilliseconds(21, () => JSON.parse(text))};
}

/** @param {string} scratch */
async function measureListings(scratch) {
  const {home, tools} = setUp(scratch, 527, 70);
  const sizes = [];
  for (const mode of ['all', 'search']) {
    await using gateway = await connect(home, mode);
    const listing = await gateway.ask('tools/list');
    assert.equal(listing.tools.length, mode === 'all' ? tools.length + 1 : 4);
    sizes.push(Buffer.byteLength(JSON.stringify(listing)));
  }
  return sizes;
}

/** @param {string} scratch @returns {Promise<import('../support/report.js').Figure[]>} */
export async function measure(scratch) {
  const {searching, parsing} = await measureSpeed(scratch);
  const [full, small] = await measureListings(scratch);
  return [
    {name: 'A search in 10,000 tools, median', value: searching, unit: 'ms'},
    {name: 'Parsing that catalog, median', value: parsing, unit: 'ms'},
    {name: 'Share of the parse', value: (100 * searching) / parsing, unit: '%', target: under(10)},
    {name: 'Listing of 527 tools', value: full, unit: 'bytes'},
    {name: 'The same in search mode', value: small, unit: 'bytes'},
    {name: 'Share of the full listing', value: (100 * small) / full, unit: '%', target: under(1)},
  ];
}
