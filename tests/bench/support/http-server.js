// Starts the native HTTP server, programs/http_server.cpp.
import assert from 'node:assert/strict';
import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {createInterface} from 'node:readline';

import {benchServer} from './programs.js';

export async function startHttpServer() {
  const child = spawn(benchServer, {stdio: ['pipe', 'pipe', 'inherit']});
  await once(child, 'spawn');
  const ended = once(child, 'close');
  const lines = createInterface({input: child.stdout})[Symbol.asyncIterator]();

  async function nextValue() {
    const line = await lines.next();
    assert.ok(!line.done, `${benchServer} ended early`);
    return JSON.parse(line.value);
  }

  return {
    url: `http://127.0.0.1:${await nextValue()}/mcp`,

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
