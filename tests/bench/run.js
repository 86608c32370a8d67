// Runs the benchmarks named on the command line, or all in benchmarks/, and prints their figures.
// Ends with status 1 if a figure misses its target or a benchmark fails.
import {mkdtempDisposableSync, readdirSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import path from 'node:path';

import {drawChart} from './support/chart.js';
import {describeMachine, formatTable, meetsTarget} from './support/report.js';

/** @import {Figure} from './support/report.js' */

/**
 * What a file in benchmarks/ exports.
 * @typedef {object} Benchmark
 * @property {string} title
 * @property {(scratch: string) => Figure[] | Promise<Figure[]>} measure Gets an empty folder. Throws on a wrong result.
 */

/** @type {Figure[]} */
const measured = [];

/** @param {string} name @returns {Promise<boolean>} Whether every target was met. */
async function runBenchmark(name) {
  using scratch = mkdtempDisposableSync(path.join(tmpdir(), 'tenon-bench-'));
  try {
    /** @type {Benchmark} */
    const benchmark = await import(`./benchmarks/${name}.js`);
    console.log(`\n${name}: ${benchmark.title}\n`);
    const figures = await benchmark.measure(scratch.path);
    console.log(formatTable(figures));
    measured.push(...figures);
    return figures.every(meetsTarget);
  } catch (error) {
    console.error(`${name} could not be measured:`, error);
    return false;
  }
}

const known = readdirSync(new URL('benchmarks', import.meta.url))
  .filter((file) => file.endsWith('.js'))
  .map((file) => path.basename(file, '.js'));
const asked = process.argv.slice(2);
const unknown = asked.find((name) => !known.includes(name));
if (unknown !== undefined) {
  console.error(`There is no benchmark "${unknown}". The benchmarks are: ${known.join(', ')}`);
  process.exit(2);
}

console.log(describeMachine());
for (const name of asked.length > 0 ? asked : known) {
  if (!(await runBenchmark(name))) process.exitCode = 1;
}
if (measured.some(({chart}) => chart)) {
  writeFileSync(new URL('../../build/performance.svg', import.meta.url), drawChart(measured));
  console.log('\nThe chart is build/performance.svg');
}
