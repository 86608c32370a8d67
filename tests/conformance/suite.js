// The command line of the official conformance suite.
import assert from 'node:assert/strict';
import {spawnSync} from 'node:child_process';
import {globSync, mkdtempDisposableSync, readFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import path from 'node:path';

/**
 * @typedef {object} Check
 * @property {string} name
 * @property {'SUCCESS' | 'FAILURE' | 'WARNING' | 'SKIPPED' | 'INFO'} status
 *
 * @typedef {object} Outcome
 * @property {boolean} accepted The suite's own verdict, which covers the driver's exit status and time-outs.
 * @property {boolean} finished The driver did all that it meant to.
 * @property {Check[]} checks
 * @property {string} transcript
 */

const program = path.join(import.meta.dirname, '../node_modules/.bin/conformance');
// The suite's servers would listen on every interface.
const preload = new URL('../fixtures/loopback.mjs', import.meta.url).href;

/** @param {string[]} args @param {Record<string, string>} variables */
function conformance(args, variables = {}) {
  const env = {PATH: process.env.PATH, ...variables};
  const run = spawnSync(process.execPath, ['--import', preload, program, ...args], {
    env,
    encoding: 'utf8',
    timeout: 120_000,
  });
  if (run.error) throw run.error;
  return run;
}

/**
 * The client scenarios that count towards conformance with a revision, and those for extensions and later additions.
 * @param {string} revision
 */
export function scenariosOf(revision) {
  const {stdout, stderr} = conformance(['list', '--requirements', revision]);
  const section = stdout.match(/^Client scenarios.*\n((?: +- .+\n)+)/m);
  assert.ok(section, `the suite lists no client scenarios for ${revision}:\n${stdout}${stderr}`);
  return {
    scored: [...section[1].matchAll(/- (\S+)/g)].map((line) => line[1]),
    unscored: [...stdout.matchAll(/- (\S+) \[client\]$/gm)].map((line) => line[1]),
  };
}

/** @param {string} driver @param {string} revision @param {string} scenario @returns {Outcome} */
export function runScenario(driver, revision, scenario) {
  using scratch = mkdtempDisposableSync(path.join(tmpdir(), 'tenon-conformance-'));
  const which = ['--scenario', scenario, '--spec-version', revision, '--force'];
  // The command goes to a shell. With exec, the suite's time-out ends the driver and not just that shell.
  const run = conformance(['client', '--command', 'exec "$DRIVER"', ...which, '--output-dir', scratch.path], {
    DRIVER: driver,
    TMPDIR: scratch.path,
  });
  /** @param {string} name */
  const saved = (name) =>
    globSync(`**/${name}`, {cwd: scratch.path}).map((file) => readFileSync(path.join(scratch.path, file), 'utf8'));
  return {
    accepted: run.status === 0,
    finished: saved('stdout.txt').some((text) => text.endsWith('finished\n')),
    checks: saved('checks.json').flatMap((text) => JSON.parse(text)),
    transcript: [run.stdout, run.stderr, ...saved('stderr.txt')].join(''),
  };
}
