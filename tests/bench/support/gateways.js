// Starts each gateway on loopback, in front of the native echo server.
import assert from 'node:assert/strict';
import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {mkdtempSync, readdirSync, readFileSync, readlinkSync, realpathSync} from 'node:fs';
import path from 'node:path';

import {run} from './process.js';
import * as programs from './programs.js';
import {median} from './report.js';

/**
 * @typedef {object} Recipe
 * @property {string[]} argv It must print its port on stderr.
 * @property {string} tool Its name for the server's `echo`.
 * @property {() => string} [token]
 * @property {() => void} [cleanUp] Stops what it leaves running.
 */

const {echoServer, tenon, mcporter} = programs;
// These print no port but the one they were given, and supergateway would listen on every interface.
const nodeOnLoopback = [process.execPath, '--import', new URL('../../fixtures/loopback.mjs', import.meta.url).href];

/**
 * @param {object} servers One is `example`. @param {object} settings @param {string[]} flags
 * @returns {(home: string) => Recipe}
 */
export const tenonWith = (servers = {example: {command: echoServer}}, settings = {}, flags = []) => (home) => {
  programs.configureTenon(home, servers, settings);
  const token = () => run({home, argv: [tenon, 'token', 'show']}).stdout.trim();
  return {argv: [tenon, 'serve', '--http', '0', ...flags], tool: 'example__echo', token};
};

/** @type {Record<string, (home: string) => Recipe>} */
export const recipes = {
  Tenon: tenonWith(),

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
      cleanUp: () => run({home, argv: [mcporter, '--config', config, 'daemon', 'stop']}),
    };
  },

  'Bare relay': () => ({argv: [programs.benchRelay, echoServer], tool: 'echo'}),
};

/** @param {import('node:stream').Readable} stderr @returns {Promise<string>} */
function urlFrom(stderr) {
  let said = '';
  return new Promise((resolve, reject) => {
    stderr.setEncoding('utf8').on('data', (text) => {
      said = (said + text).slice(-4000);
      const [, scheme = 'http', port] = said.match(/(?:loopback port |(https?):\/\/127\.0\.0\.1:)(\d+)\D/) ?? [];
      if (port) resolve(`${scheme}://127.0.0.1:${port}/mcp`);
    });
    stderr.on('close', () => reject(new Error(`it ended before it listened: ${said}`)));
  });
}

/** Goes by working directory and not by parent, to include a daemon that has detached. @param {string} home */
function residentMegabytes(home) {
  const isServer = (/** @type {string} */ pid) =>
    readlinkSync(`/proc/${pid}/exe`) === realpathSync(echoServer) ||
    readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('mock-server.mjs');
  let kibibytes = 0;
  for (const pid of readdirSync('/proc').filter(Number)) {
    try {
      if (readlinkSync(`/proc/${pid}/cwd`) !== home || isServer(pid)) continue;
      kibibytes += Number(readFileSync(`/proc/${pid}/status`, 'utf8').match(/VmRSS:\s*(\d+)/)?.[1] ?? 0);
    } catch {
      // It has ended, or is another user's.
    }
  }
  assert.ok(kibibytes > 0, `no process works in ${home}`);
  return (kibibytes * 1024) / 1e6;
}

/** @param {(home: string) => Recipe} recipe @param {string} scratch @param {AsyncDisposableStack} running Stops it. */
export async function startGateway(recipe, scratch, running) {
  const home = realpathSync(mkdtempSync(path.join(scratch, 'home-')));
  const {argv, tool, token, cleanUp} = recipe(home);
  const env = {PATH: process.env.PATH, HOME: home};
  const child = spawn(argv[0], argv.slice(1), {cwd: home, env, stdio: ['pipe', 'ignore', 'pipe']});
  await once(child, 'spawn');
  const ended = once(child, 'exit');
  running.defer(async () => {
    child.kill();
    await ended;
    cleanUp?.();
  });
  const url = await urlFrom(child.stderr);
  const variables = token ? {BEARER_TOKEN: token()} : {};

  return {
    url,
    token: variables.BEARER_TOKEN,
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

export const manyClients = 32;

/**
 * Loads each gateway with one client and with many. They take turns, so that a change in the machine's load falls on all.
 * @param {Record<string, (home: string) => Recipe>} subjects @param {string} scratch
 * @param {{warmUp: number, timed: number}} seconds
 */
export async function compareGateways(subjects, scratch, seconds) {
  const rounds = 3;
  await using running = new AsyncDisposableStack();
  const started = [];
  for (const [name, recipe] of Object.entries(subjects)) {
    const gateway = await startGateway(recipe, scratch, running);
    gateway.load(manyClients, seconds.warmUp);
    const [times, rates, sizes] = /** @type {number[][]} */ ([[], [], []]);
    started.push({name, gateway, times, rates, sizes});
  }
  for (let round = 0; round < rounds; ++round) {
    for (const {gateway, times, rates, sizes} of started) {
      times.push(gateway.load(1, seconds.timed).medianMicroseconds);
      rates.push(gateway.load(manyClients, seconds.timed).callsASecond);
      sizes.push(gateway.residentMegabytes());
    }
  }
  return started.map(({name, times, rates, sizes}) => ({
    name,
    time: Math.round(median(times)),
    rate: Math.round(median(rates)),
    size: median(sizes),
  }));
}
