import {startHttpServer} from '../support/http-server.js';
import {peakMegabytes} from '../support/process.js';
import {benchClient, configureTenon, tenon} from '../support/programs.js';
import {under} from '../support/report.js';

const megabytes = 50;
const rounds = 3;

export const title = `peak memory of a process that gets a ${megabytes} MB result over HTTP and prints its text`;

// 100 bytes, with escapes and a character outside ASCII, so that the text has to be decoded.
const piece = 'A "tenon" fits\na mortise, à la française'.padEnd(98, '.');
const repeat = (megabytes * 1e6) / Buffer.byteLength(piece);

const clients = {
  library: [benchClient, 'print', 'example:echo', piece],
  command: [tenon, 'call', '--raw', 'example:echo', `text=${piece}`],
};

/** @param {string} home @returns {Promise<import('../support/report.js').Figure[]>} */
export async function measure(home) {
  await using server = await startHttpServer();
  const prints = piece.repeat(repeat);
  return ['json', 'sse'].flatMap((framing) => {
    configureTenon(home, {example: {url: `${server.url}?as=${framing}&repeat=${repeat}`}});
    return Object.entries(clients).map(([client, argv]) => ({
      name: `${framing.toUpperCase()}, the ${client}`,
      value: Math.max(...Array.from({length: rounds}, () => peakMegabytes({home, argv, prints}))),
      unit: 'MB',
      target: under(4 * megabytes),
    }));
  });
}
