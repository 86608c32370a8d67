import assert from 'node:assert/strict';

import {startGateway, tenonWith} from '../support/gateways.js';
import {startHttpServer} from '../support/http-server.js';
import {peakMegabytes} from '../support/process.js';
import {benchClient, configureTenon, tenon} from '../support/programs.js';
import {under} from '../support/report.js';
import {medianMilliseconds, post} from '../support/requests.js';

const megabytes = 50;
const rounds = 3;

export const title = `peak memory for a ${megabytes} MB result, and time for a fifth of it through the gateway`;

// 100 bytes, with escapes and a character outside ASCII, so that the text has to be decoded.
const piece = 'A "tenon" fits\na mortise, à la française'.padEnd(98, '.');
const repeat = (megabytes * 1e6) / Buffer.byteLength(piece);

const clients = {
  library: [benchClient, 'print', 'example:echo', piece],
  command: [tenon, 'call', '--raw', 'example:echo', `text=${piece}`],
};

/** @param {string} scratch @param {string} server Its URL. */
async function timeThroughGateways(scratch, server) {
  await using running = new AsyncDisposableStack();
  const url = `${server}?repeat=${repeat / 5}`;
  const whole = piece.repeat(repeat / 5);
  const gateway = (/** @type {string[]} */ ...flags) => startGateway(tenonWith({example: {url}}, {}, flags), scratch, running);
  const ways = [
    {name: 'with no gateway', to: {url}, tool: 'echo', holds: whole},
    {name: 'passed through', to: await gateway('--passthrough', 'example'), tool: 'echo', holds: whole},
    {name: 'sanitised, cut and kept', to: await gateway(), tool: 'example__echo', holds: 'read_more'},
  ];
  const figures = [];
  for (const {name, to, tool, holds} of ways) {
    const call = () => post(to, 'tools/call', {name: tool, arguments: {text: piece}});
    const {content} = JSON.parse(`${await call()}`).result;
    assert.ok(content.some((/** @type {{text: string}} */ {text}) => text.includes(holds)), `a wrong result ${name}`);
    figures.push({name: `${megabytes / 5} MB ${name}`, value: await medianMilliseconds(11, call), unit: 'ms'});
  }
  return figures;
}

/** @param {string} home @returns {Promise<import('../support/report.js').Figure[]>} */
export async function measure(home) {
  await using server = await startHttpServer();
  const prints = piece.repeat(repeat);
  const peaks = ['json', 'sse'].flatMap((framing) => {
    configureTenon(home, {example: {url: `${server.url}?as=${framing}&repeat=${repeat}`}});
    return Object.entries(clients).map(([client, argv]) => ({
      name: `${framing.toUpperCase()}, the ${client}`,
      value: Math.max(...Array.from({length: rounds}, () => peakMegabytes({home, argv, prints}))),
      unit: 'MB',
      target: under(4 * megabytes),
    }));
  });
  return [...peaks, ...(await timeThroughGateways(home, server.url))];
}
