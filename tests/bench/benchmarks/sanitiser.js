import {run} from '../support/process.js';
import {benchSanitizer} from '../support/programs.js';
import {atLeast, under} from '../support/report.js';

export const title = "the sanitiser's pass over text, beside RapidJSON's validating parse of the same text";

/** @param {string} home @returns {import('../support/report.js').Figure[]} */
export function measure(home) {
  const {hostile, ...ordinary} = JSON.parse(run({argv: [benchSanitizer], home}).stdout);
  return [
    ...Object.entries(ordinary).flatMap(([kind, {clean, parse}]) => [
      {name: `${kind}, for each MB`, value: clean, unit: 'ms'},
      {name: `${kind}, times as fast as the parse`, value: parse / clean, target: atLeast(1)},
    ]),
    {name: 'Hostile text, cost of a byte at 16 MB over that at 1 MB', value: hostile.large / hostile.small, target: under(1.5)},
  ];
}
