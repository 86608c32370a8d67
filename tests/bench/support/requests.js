// Single requests, timed.
import assert from 'node:assert/strict';

import {median} from './report.js';
import {STATELESS} from './revisions.js';

/**
 * Makes a request at 2026-07-28, which needs no session, and gives the body of its response.
 * @param {{url: string, token?: string}} server @param {string} method @param {{name?: string, arguments?: object}} params
 */
export async function post({url, token}, method, params = {}) {
  const _meta = {'io.modelcontextprotocol/protocolVersion': STATELESS, 'io.modelcontextprotocol/clientCapabilities': {}};
  const response = await fetch(url, {
    method: 'POST',
    headers: {
      'Content-Type': 'application/json',
      Accept: 'application/json, text/event-stream',
      'MCP-Protocol-Version': STATELESS,
      'Mcp-Method': method,
      ...(params.name && {'Mcp-Name': params.name}),
      ...(token && {Authorization: `Bearer ${token}`}),
    },
    body: JSON.stringify({jsonrpc: '2.0', id: 1, method, params: {...params, _meta}}),
  });
  const body = Buffer.from(await response.arrayBuffer());
  assert.equal(response.status, 200, body.toString('utf8', 0, 400));
  return body;
}

/** @param {number} rounds @param {() => unknown} work */
export async function medianMilliseconds(rounds, work) {
  const times = [];
  for (let round = 0; round < rounds; ++round) {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  return median(times);
}
