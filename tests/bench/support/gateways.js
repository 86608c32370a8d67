// Starts each gateway on loopback, in front of the native echo server.
import assert from 'node:assert/strict';
import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {mkdtempSync, readdirSync, readFileSync, readlinkSync, realpathSync} from 'node:fs';
import path from 'node:path';

import {run} from './process.js';
import * as programs from './programs.js';

/**
 * @typedef {object} Recipe
 * @property {string[]} argv It must print its port on stderr.
 * @property {string} tool Its name for the server's `echo`.
 * @property {() => string} [token]
 * @property {() => void} [tidy] Stops what it leaves running.
 */

const {echoServer, tenon, mcporter} = programs;
// These print no port but the one they were given, and supergateway would listen on every interface.
const nodeOnLoopback = [process.execPath, '--import', new URL('../../fixtures/loopback.mjs', import.meta.url).href];

/** @type {Record<string, (home: string) => Recipe>} */
const recipes = {
  Tenon(home) {
    programs.configureTenon(home, {example: {command: echoServer}});
    const token = () => run({home, argv: [tenon, 'token', 'show']}).stdout.trim();
    return {argv: [tenon, 'serve', '--http', '0'], tool: 'example__echo', token};
  },

  supergateway() {
    const server = ['--stdio', `exec '${echoServer.replaceAll("'", "'\\''")}'`];
    const flags = ['--outputTransport', 'streamableHttp', '--stateful', '--logLevel', 'none', '--port', '0'];
    return {argv: [...nodeOnLoopback, programs.supergateway, ...server, ...flags], tool: 'echo'};
  },

  'mcp-proxy'() {
    const flags = ['--host', '127.0.0.1', '--port', '0', '--server', 'stream'];
    return {argv: [...nodeOnLoopback, programs.mcpProxy, ...flags, '--', echoServer], tool: 'echo'};
  },

  mcporter(home) {
    // Without the empty `imports`, mcporter would launch the servers of any other client that it finds.
    const config = path.join(home, 'mcporter.json');
    programs.writeConfig(config, {imports: [], mcpServers: {example: {command: echoServer, lifecycle: 'keep-alive'}}});
    return {
      argv: [mcporter, '--config', config, 'serve', '--host', '127.0.0.1', '--http', '0'],
      tool: 'example__echo',
      tidy: () => run({home, argv: [mcporter, '--config', config, 'daemon', 'stop']}),
    };
  },

  'Bare relay': () => ({argv: [programs.benchRelay, echoServer], tool: 'echo'}),
};

/** @param {import('node:stream').Readable} stderr @returns {Promise<string>} */
function portFrom(stderr) {
  let said = '';
  return new Promise((resolve, reject) => {
    stderr.setEncoding('utf8').on('data', (text) => {
      said = (said + text).slice(-4000);
      const port = said.match(/(?:loopback port |http:\/\/127\.0\.0\.1:)(\d+)\D/)?.[1];
      if (port) resolve(port);
    });
    stderr.on('close', () => reject(new Error(`it ended before it listened: ${said}`)));
  });
}

/** Goes by working directory and not by parent, to include a daemon that has detached. @param {string} home */
function residentMegabytes(home) {
  const server = realpathSync(echoServer);
  let kibibytes = 0;
  for (const pid of readdirSync('/proc').filter(Number)) {
    try {
      if (readlinkSync(`/proc/${pid}/cwd`) !== home || readlinkSync(`/proc/${pid}/exe`) === server) continue;
      kibibytes += Number(readFileSync(`/proc/${pid}/status`, 'utf8').match(/VmRSS:\s*(\d+)/)?.[1] ?? 0);
    } catch {
      // It has ended, or is another user's.
    }
  }
  assert.ok(kibibytes > 0, `no process works in ${home}`);
  return (kibibytes * 1024) / 1e6;
}

/** @param {string} name @param {string} scratch @param {AsyncDisposableStack} running Stops it when disposed of. */
export async function startGateway(name, scratch, running) {
  const home = realpathSync(mkdtempSync(path.join(scratch, 'home-')));
  const {argv, tool, token, tidy} = recipes[name](home);
  const env = {PATH: process.env.PATH, HOME: home};
  const child = spawn(argv[0], argv.slice(1), {cwd: home, env, stdio: ['pipe', 'ignore', 'pipe']});
  await once(child, 'spawn');
  const ended = once(child, 'exit');
  running.defer(async () => {
    child.kill();
    await ended;
    tidy?.();
  });
  const url = `http://127.0.0.1:${await portFrom(child.stderr)}/mcp`;
  const variables = token ? {BEARER_TOKEN: token()} : {};

  return {
    name,
    residentMegabytes: () => residentMegabytes(home),

    /**
     * @param {number} clients
     * @param {number} seconds
     * @returns {{callsASecond: number, medianMicroseconds: number}}
     */
    load: (clients, seconds) =>
      JSON.parse(run({home, argv: [programs.benchLoad, url, tool, `${clients}`, `${seconds}`]}, variables).stdout),
  };
}
