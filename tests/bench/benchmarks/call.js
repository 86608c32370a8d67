import assert from 'node:assert/strict';
import path from 'node:path';

import {loadedLibraries, peakMegabytes, runChecked, wallMilliseconds} from '../support/process.js';
import {configureTenon, echoServer, mcporter, tenon, writeConfig} from '../support/programs.js';
import {atLeast, exactly, median, under} from '../support/report.js';

export const title = 'one whole process that starts the native echo server and calls a tool';

const warmUpRounds = 3;
const timedRounds = 21;
const memoryRounds = 5;
const tlsLibrary = /ssl|tls|libcrypto|PocoCrypto|libnss3/i;

/** @param {string} home @returns {import('../support/report.js').Figure[]} */
export function measure(home) {
  configureTenon(home, {example: {command: echoServer}});
  // Without the empty `imports`, mcporter would launch the servers of any other client that it finds.
  const mcporterConfig = path.join(home, 'mcporter.json');
  writeConfig(mcporterConfig, {imports: [], mcpServers: {example: {command: echoServer}}});

  const prints = 'mortise';
  const ours = {home, prints, argv: [tenon, 'call', 'example:echo', `text=${prints}`]};
  const theirs = {...ours, argv: [mcporter, '--config', mcporterConfig, 'call', 'example.echo', `text=${prints}`]};

  // They take turns, so that a change in the machine's load falls on both.
  /** @type {<T>(rounds: number, observe: (command: typeof ours) => T) => T[][]} */
  const takeTurns = (rounds, observe) => {
    const pairs = Array.from({length: rounds}, () => [observe(ours), observe(theirs)]);
    return [pairs.map((pair) => pair[0]), pairs.map((pair) => pair[1])];
  };
  takeTurns(warmUpRounds, runChecked);
  const [ourTime, theirTime] = takeTurns(timedRounds, wallMilliseconds).map(median);
  const [ourPeak, theirPeak] = takeTurns(memoryRounds, peakMegabytes).map((peaks) => Math.max(...peaks));

  const libraries = loadedLibraries(ours);
  assert.ok(libraries.includes('stdio.so'), `the linker's log should show the stdio plugin, but has: ${libraries}`);
  const tlsLibraries = libraries.filter((name) => tlsLibrary.test(name));

  return [
    {name: 'Tenon', value: ourTime, unit: 'ms', chart: 'One call from a shell'},
    {name: 'mcporter', value: theirTime, unit: 'ms', chart: 'One call from a shell'},
    {name: 'Times faster', value: theirTime / ourTime, target: atLeast(25)},
    {name: 'tenon call, peak RSS', value: ourPeak, unit: 'MB', target: under(15)},
    {name: 'mcporter call, peak RSS', value: theirPeak, unit: 'MB'},
    {name: 'Libraries loaded', value: libraries.length},
    {name: 'TLS libraries among them', value: tlsLibraries.length, target: exactly(0)},
  ];
}
