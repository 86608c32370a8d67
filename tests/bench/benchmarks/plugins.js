import assert from 'node:assert/strict';
import {copyFileSync, mkdirSync, readFileSync} from 'node:fs';
import path from 'node:path';

import {loadedLibraries, run, runChecked, wallMilliseconds} from '../support/process.js';
import {configureTenon, echoServer, tenon, writeConfig} from '../support/programs.js';
import {exactly, median, under} from '../support/report.js';

const count = 100;
const warmUpRounds = 3;
const timedRounds = 101;

export const title = `one whole call, with and without ${count} native plugins that are installed and unused`;

/** Installs a copy of the stdio plugin with a transport of its own. @param {string} home @param {string} name */
function install(home, name) {
  const original = path.join(tenon, '../../lib/tenon/plugins/stdio');
  const manifest = JSON.parse(readFileSync(path.join(original, 'plugin.json'), 'utf8'));
  const {abi, library} = manifest.extensions['dev.tenon'];
  const [[platform, originalFile]] = Object.entries(library);
  const file = `./dev.tenon/${name}.so`;
  const folder = path.join(home, '.local/share/tenon/plugins', name);
  const native = {abi, library: {[platform]: file}, provides: [`transport:${name}`]};
  writeConfig(path.join(folder, 'plugin.json'), {...manifest, name, extensions: {'dev.tenon': native}});
  mkdirSync(path.join(folder, 'dev.tenon'));
  copyFileSync(path.join(original, originalFile), path.join(folder, file));
}

/** @param {string} scratch @returns {import('../support/report.js').Figure[]} */
export function measure(scratch) {
  const prints = 'mortise';
  const [bare, crowded] = ['bare', 'crowded'].map((name) => {
    const home = path.join(scratch, name);
    configureTenon(home, {example: {command: echoServer}});
    return {home, prints, argv: [tenon, 'call', 'example:echo', `text=${prints}`]};
  });
  for (let index = 0; index < count; ++index) install(crowded.home, `unused-${index}`);
  /** @type {{plugins: {state: string}[]}} */
  const {plugins} = JSON.parse(run({home: crowded.home, argv: [tenon, 'plugins', 'list', '--json']}).stdout);
  assert.equal(plugins.filter(({state}) => state === 'disabled').length, count, 'each should be found, and be whole');

  for (let round = 0; round < warmUpRounds; ++round) [bare, crowded].forEach((command) => runChecked(command));
  // They take turns, so that a change in the machine's load falls on both.
  const pairs = Array.from({length: timedRounds}, () => [bare, crowded].map(wallMilliseconds));
  const [bareTime, crowdedTime] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])));

  const [needed, loaded] = [bare, crowded].map(loadedLibraries);
  assert.ok(loaded.includes('stdio.so'), `the linker's log should show the stdio plugin, but has: ${loaded}`);
  return [
    {name: 'With none, median', value: bareTime, unit: 'ms'},
    {name: `With ${count}, median`, value: crowdedTime, unit: 'ms'},
    {name: 'Time added', value: 100 * (crowdedTime / bareTime - 1), unit: '%', target: under(50)},
    {name: 'Libraries added', value: loaded.filter((name) => !needed.includes(name)).length, target: exactly(0)},
  ];
}
