// Starts the native HTTP server, programs/http_server.cpp.
import assert from 'node:assert/strict';
import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {createInterface} from 'node:readline';

import {benchServer} from './programs.js';

/** @param {{cert: string, key: string}} [tls] */
export async function startHttpServer(tls) {
  const child = spawn(benchServer, tls ? [tls.cert, tls.key] : [], {stdio: ['pipe', 'pipe', 'inherit']});
  await once(child, 'spawn');
  const ended = once(child, 'close');
  const lines = createInterface({input: child.stdout})[Symbol.asyncIterator]();

  async function nextValue() {
    const line = await lines.next();
    assert.ok(!line.done, `${benchServer} ended early`);
    return JSON.parse(line.value);
  }

  return {
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${await nextValue()}/mcp`,

    /**
     * The connections accepted since it started, and how many of the latest POSTs came over one of them.
     * @returns {Promise<{accepted: number, streak: number}>}
     */
    counts() {
      child.stdin.write('\n');
      return nextValue();
    },

    async [Symbol.asyncDispose]() {
      child.stdin.end();
      await ended;
    },
  };
}
