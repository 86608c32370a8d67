// Usage: run.js DRIVER REVISION [SCENARIO...]
// Runs the client scenarios one at a time, and ends with status 1 unless all pass. No failure is expected.
import assert from 'node:assert/strict';
import path from 'node:path';

import {runScenario, scenariosOf} from './suite.js';

const [driver, revision, ...asked] = process.argv.slice(2);
assert.ok(driver && revision, 'usage: run.js DRIVER REVISION [SCENARIO...]');

/** @param {string} scenario */
async function passes(scenario) {
  const {accepted, finished, checks, transcript} = await runScenario(path.resolve(driver), revision, scenario);
  const [succeeded, failed, warned, skipped] = ['SUCCESS', 'FAILURE', 'WARNING', 'SKIPPED'].map(
    (status) => checks.filter((check) => check.status === status).length,
  );
  // The suite accepts some runs in which nothing was checked.
  const passed = accepted && finished && succeeded > 0 && failed === 0 && warned === 0;
  const counts = `${succeeded} succeeded, ${failed} failed, ${warned} warned, ${skipped} skipped`;
  console.log(`${passed ? 'pass' : 'FAIL'}  ${scenario}: ${counts}`);
  if (!passed) console.log(transcript.replace(/^/gm, '      '));
  return passed;
}

/** @param {string} kind @param {string[]} scenarios */
async function runAll(kind, scenarios) {
  assert.ok(scenarios.length > 0, `there are no ${kind} scenarios`);
  let passed = 0;
  for (const scenario of scenarios) if (await passes(scenario)) ++passed;
  console.log(`${revision}: ${passed} of ${scenarios.length} ${kind} scenarios passed\n`);
  if (passed < scenarios.length) process.exitCode = 1;
}

if (asked.length > 0) {
  await runAll('named', asked);
} else {
  const {scored, unscored} = await scenariosOf(revision, 'client');
  await runAll('scored', scored);
  await runAll('unscored', unscored);
}
