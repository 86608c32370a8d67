import path from 'node:path';

import {run, runChecked, wallMilliseconds} from '../support/process.js';
import {configureTenon, everythingServer, mcporter, tenon, writeConfig} from '../support/programs.js';
import {atLeast, median} from '../support/report.js';

export const title = 'one whole process that calls the everything server, which a daemon keeps alive';

const warmUpRounds = 5;
const timedRounds = 21;

/** @param {string} home @returns {import('../support/report.js').Figure[]} */
export function measure(home) {
  const server = {command: everythingServer, args: ['stdio']};
  configureTenon(home, {all: {...server, keep_alive: true}});
  const mcporterConfig = path.join(home, 'mcporter.json');
  writeConfig(mcporterConfig, {imports: [], mcpServers: {all: {...server, lifecycle: 'keep-alive'}}});
  const peer = [mcporter, '--config', mcporterConfig];

  using daemons = new DisposableStack();
  for (const program of [[tenon], peer]) daemons.defer(() => void run({home, argv: [...program, 'daemon', 'stop']}));

  const ours = {home, prints: 'Echo: mortise', argv: [tenon, 'call', 'all:echo', 'message=mortise']};
  const theirs = {...ours, argv: [...peer, 'call', 'all.echo', 'message=mortise']};
  for (let round = 0; round < warmUpRounds; ++round) [ours, theirs].forEach((command) => runChecked(command));
  // They take turns, so that a change in the machine's load falls on both.
  const pairs = Array.from({length: timedRounds}, () => [ours, theirs].map(wallMilliseconds));
  const [ourTime, theirTime] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])));
  return [
    {name: 'tenon call, median', value: ourTime, unit: 'ms'},
    {name: 'mcporter call, median', value: theirTime, unit: 'ms'},
    {name: 'Times faster', value: theirTime / ourTime, target: atLeast(25)},
  ];
}
