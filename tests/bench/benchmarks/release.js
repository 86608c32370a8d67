import assert from 'node:assert/strict';
import path from 'node:path';

import {runChecked, wallMilliseconds} from '../support/process.js';
import {configureTenon, echoServer, tenon} from '../support/programs.js';
import {atMost, median, medianRatio} from '../support/report.js';

export const title = 'one whole `tenon call`, today and in release 950c04f';

const warmUpRounds = 3;
const timedRounds = 101;

/** @param {string} scratch @returns {import('../support/report.js').Figure[]} */
export function measure(scratch) {
  const release = process.env.TENON_RELEASE_BIN;
  assert.ok(release, 'TENON_RELEASE_BIN should name an optimised build of the release. `./dev bench` makes one');
  const prints = 'mortise';
  const commands = [tenon, path.resolve(release)].map((program, index) => {
    const home = path.join(scratch, `home-${index}`);
    configureTenon(home, {example: {command: echoServer}}, {}, program);
    return {home, prints, argv: [program, 'call', 'example:echo', `text=${prints}`]};
  });

  for (let round = 0; round < warmUpRounds; ++round) commands.forEach((command) => runChecked(command));
  // They take turns, so that a change in the machine's load falls on both.
  const pairs = Array.from({length: timedRounds}, () => commands.map(wallMilliseconds));
  const [today, released] = [0, 1].map((side) => pairs.map((pair) => pair[side]));
  return [
    {name: 'Today, median', value: median(today), unit: 'ms'},
    {name: 'The release, median', value: median(released), unit: 'ms'},
    {name: "Times the release's time", value: medianRatio(today, released), target: atMost(0.7)},
  ];
}
