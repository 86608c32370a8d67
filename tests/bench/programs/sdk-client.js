// Usage: sdk-client.js URL REVISION WARM_UP CALLS
// The loop of library_client.cpp on the TypeScript SDK's client. Prints the calls a second.
import assert from 'node:assert/strict';

import {Client, StreamableHTTPClientTransport} from '@modelcontextprotocol/client';

const [url, revision, warmUp, calls] = process.argv.slice(2);

const mode = revision === '2026-07-28' ? 'auto' : 'legacy';
const client = new Client({name: 'bench', version: '1.0.0'}, {versionNegotiation: {mode}});
await client.connect(new StreamableHTTPClientTransport(new URL(url)));
assert.equal(client.getNegotiatedProtocolVersion(), revision);
await client.listTools();

/** @param {number} count */
async function callInARow(count) {
  for (let call = 0; call < count; ++call) {
    const text = `call ${call}`;
    const [block] = (await client.callTool({name: 'echo', arguments: {text}})).content;
    if (block.type !== 'text' || block.text !== text) throw new Error(`a wrong result for ${text}`);
  }
}

await callInARow(Number(warmUp));
const start = performance.now();
await callInARow(Number(calls));
console.log(Number(calls) / ((performance.now() - start) / 1000));
await client.close();
