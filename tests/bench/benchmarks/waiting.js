import assert from 'node:assert/strict';
import {once} from 'node:events';
import {createInterface} from 'node:readline';

import {overHttp, overStdio} from '../support/clients.js';
import {holdCalls, holdStreams, peakMegabytesOf, threadsOf} from '../support/crowd.js';
import {makeHome, startGateway, startProgram, tenonWith} from '../support/gateways.js';
import {configureTenon, holdingServer, tenon} from '../support/programs.js';
import {atMost, median} from '../support/report.js';
import {REVISIONS} from '../support/revisions.js';

/**
 * @import {Client, Connect} from '../support/clients.js'
 * @import {Finish} from '../support/crowd.js'
 * @typedef {{scratch: string, running: AsyncDisposableStack}} Place
 * @typedef {object} Case
 * @property {string} name
 * @property {string} revision
 * @property {keyof typeof fronts} front How clients reach the gateway.
 * @property {keyof typeof servers} server How it reaches the server.
 * @property {(connect: Connect) => Promise<Finish>} hold
 */

export const title = 'thousands of idle streams and slow calls at a gateway with default settings';

const streams = 10_000;
const slowCalls = 5000;
const ordinaryCalls = 501;

/** Each gives an entry for the config. @satisfies {Record<string, (place: Place) => Promise<object>>} */
const servers = {
  stdio: async () => ({command: holdingServer}),
  async HTTP({scratch, running}) {
    const {stdout} = await startProgram([holdingServer, 'http'], scratch, running);
    const [url] = await once(createInterface({input: stdout}), 'line');
    return {url};
  },
};

/** @satisfies {Record<string, (example: object, revision: string, place: Place) => Promise<{pid: number, connect: Connect}>>} */
const fronts = {
  async HTTP(example, revision, {scratch, running}) {
    const gateway = await startGateway(tenonWith({example}), scratch, running);
    return {pid: gateway.pid, connect: overHttp(gateway, revision, running)};
  },
  async stdio(example, revision, {scratch, running}) {
    const home = makeHome(scratch);
    configureTenon(home, {example});
    const {pid, stdin, stdout, stderr} = await startProgram([tenon, 'serve'], home, running);
    stderr.resume();
    return {pid: Number(pid), connect: overStdio({stdin, lines: createInterface({input: stdout})}, revision)};
  },
};

/** The median call of each client, in µs. They take turns, call by call. @param {Client[]} clients */
async function medianCalls(clients) {
  const times = clients.map(() => /** @type {number[]} */ ([]));
  for (let round = 0; round < ordinaryCalls; ++round) {
    for (const [index, client] of clients.entries()) {
      const [text, start] = [`ordinary call ${round}.`, performance.now()];
      const result = await client.call('example__echo', text);
      times[index].push(1000 * (performance.now() - start));
      assert.ok(result.includes(text), result);
    }
  }
  return times.map(median);
}

/** @param {Case} which @param {string} scratch @returns {Promise<import('../support/report.js').Figure[]>} */
async function observe({name, revision, front, server, hold}, scratch) {
  await using running = new AsyncDisposableStack();
  const place = {scratch, running};
  const entry = await servers[server](place);
  const crowded = await fronts[front](entry, revision, place);
  const idle = await fronts[front](entry, revision, place);
  const ordinary = [await crowded.connect(), await idle.connect()];
  await medianCalls(ordinary);

  let threads = 0;
  const watch = setInterval(() => (threads = Math.max(threads, threadsOf(crowded.pid))), 10);
  running.defer(() => clearInterval(watch));
  const finish = await hold(crowded.connect);
  const [meanwhile, atRest] = await medianCalls(ordinary);
  await finish();

  const label = `${name}, ${revision}`;
  return [
    {name: `${label}: most threads`, value: threads, target: atMost(64)},
    {name: `${label}: peak memory`, value: peakMegabytesOf(crowded.pid), unit: 'MB', target: atMost(150)},
    {name: `${label}: median ordinary call`, value: Math.round(meanwhile), unit: 'µs'},
    {name: `${label}: times an idle gateway's`, value: meanwhile / atRest, target: atMost(1.5)},
  ];
}

/** @param {string} revision @returns {Case[]} */
function casesAt(revision) {
  const transports = /** @type {const} */ (['HTTP', 'stdio']);
  const hold = (/** @type {Connect} */ connect) => holdCalls(connect, slowCalls, (tool) => `example__${tool}`);
  return [
    {name: `${streams} streams`, revision, front: 'HTTP', server: 'stdio', hold: (connect) => holdStreams(connect, streams)},
    ...transports.flatMap((front) =>
      transports.map((server) => ({name: `${slowCalls} calls, ${front} to ${server}`, revision, front, server, hold})),
    ),
  ];
}

/** @param {string} scratch */
export async function measure(scratch) {
  const figures = [];
  for (const which of REVISIONS.flatMap(casesAt)) {
    const failed = (/** @type {unknown} */ cause) => Promise.reject(new Error(`${which.name}, ${which.revision}`, {cause}));
    figures.push(...(await observe(which, scratch).catch(failed)));
  }
  return figures;
}
