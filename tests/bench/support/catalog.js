// A made-up catalog that is the same on every run. As in real text, a few words are common and most are rare.
import path from 'node:path';

import {listingServer} from './programs.js';

const syllables = 'ba co di fe ga hu ji ko la me no pu ra si to vu wa xe yo zi'.split(' ');
const vocabulary = 8000;

/** @param {number} seed @returns {(count: number, separator?: string) => string} Gives that many words. */
export function wordSource(seed) {
  let state = seed;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const word = () =>
    [...Math.floor(vocabulary ** random()).toString(syllables.length).padStart(2, '0')]
      .map((digit) => syllables[parseInt(digit, syllables.length)])
      .join('') + 'k';
  return (count, separator = ' ') => Array.from({length: count}, word).join(separator);
}

/**
 * Spreads the tools over mock servers, whose files go in `home`.
 * @param {string} home @param {number} toolCount @param {number} serverCount
 */
export function makeCatalog(home, toolCount, serverCount) {
  const words = wordSource(1);
  const tools = Array.from({length: toolCount}, (_, index) => ({
    name: `${words(2, '_')}_${index}`,
    description: words(30),
    inputSchema: {
      type: 'object',
      properties: Object.fromEntries([1, 2, 3].map(() => [words(2, '_'), {type: 'string', description: words(7)}])),
    },
  }));
  const servers = Array.from({length: serverCount}, (_, number) => {
    const share = tools.filter((_, index) => index % serverCount === number);
    const entry = listingServer(path.join(home, `server-${number}.json`), share);
    return [`${words(2, '-')}-${number}`, {...entry, description: words(20)}];
  });
  return {tools, servers: Object.fromEntries(servers)};
}
