// Ways to observe one whole process. Each runs it to its end and checks what it printed.
import assert from 'node:assert/strict';
import {spawnSync} from 'node:child_process';
import {mkdtempSync, readdirSync, readFileSync} from 'node:fs';
import path from 'node:path';

/**
 * @typedef {object} Command
 * @property {string[]} argv
 * @property {string} home A scratch folder, which is its home and its working directory.
 * @property {string} prints What a correct run writes to stdout, but for surrounding blanks.
 */

/** Throws unless it succeeds. @param {Omit<Command, 'prints'>} command @param {object} variables */
export function run({argv, home}, variables = {}) {
  const [program, ...args] = argv;
  const env = {PATH: process.env.PATH, HOME: home, ...variables};
  const ended = spawnSync(program, args, {cwd: home, env, encoding: 'utf8', timeout: 120_000, maxBuffer: 2 ** 27});
  if (ended.error) throw ended.error;
  assert.equal(ended.status, 0, `${argv.join(' ')} failed: ${ended.stderr}`);
  return ended;
}

/** @param {Command} command @param {string[]} wrapper A program that runs the command. @returns {string} stderr */
export function runChecked({argv, home, prints}, wrapper = []) {
  const {stdout, stderr} = run({argv: [...wrapper, ...argv], home});
  // Not assert.equal, whose report would hold all of a large result.
  assert.ok(stdout.trim() === prints, `${argv[0]} printed a wrong result, which starts: ${stdout.slice(0, 200)}`);
  return stderr;
}

/** @param {Command} command @param {string[]} wrapper Reports `measured=NUMBER` on stderr. */
function measureWith(command, wrapper) {
  const report = runChecked(command, wrapper).match(/measured=(\d+)/);
  assert.ok(report, `${wrapper[0]} reported no measurement`);
  return Number(report[1]);
}

/** From fork to exit. A shell holds the clock, as forking Node.js costs milliseconds. @param {Command} command */
export function wallMilliseconds(command) {
  const stopwatch = 'start=$EPOCHREALTIME; "$@" || exit; echo "measured=$((${EPOCHREALTIME/.} - ${start/.}))" >&2';
  return measureWith(command, ['bash', '--norc', '-c', stopwatch, 'stopwatch']) / 1000;
}

/** Peak resident memory of the process, or of a child that it waited for if that is more. @param {Command} command */
export function peakMegabytes(command) {
  return (measureWith(command, ['time', '--format', 'measured=%M']) * 1024) / 1e6;
}

/** The file name of every library that the dynamic linker maps, at start-up or later. @param {Command} command */
export function loadedLibraries(command) {
  const logs = mkdtempSync(path.join(command.home, 'linker-'));
  runChecked(command, ['env', 'LD_DEBUG=files', `LD_DEBUG_OUTPUT=${path.join(logs, 'log')}`]);
  const log = readdirSync(logs).map((file) => readFileSync(path.join(logs, file), 'utf8')).join('');
  const mapped = log.matchAll(/file=(.+) \[\d+\]; +generating link map/g);
  return [...new Set(mapped.map((line) => path.basename(line[1])))];
}
