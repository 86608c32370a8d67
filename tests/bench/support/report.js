// Figures, their targets, and the table that shows them.
import os from 'node:os';

/**
 * @typedef {object} Figure
 * @property {string} name
 * @property {number} value
 * @property {string} [unit]
 * @property {string} [chart] The title of the bars among which it is drawn.
 * @property {Target} [target] Left out for a figure that is only context.
 *
 * @typedef {{text: string, isMetBy: (value: number) => boolean}} Target
 */

/** @param {number} bound @returns {Target} */
export const atLeast = (bound) => ({text: `at least ${bound}`, isMetBy: (value) => value >= bound});

/** @param {number} bound @returns {Target} */
export const under = (bound) => ({text: `under ${bound}`, isMetBy: (value) => value < bound});

/** @param {number} bound @returns {Target} */
export const atMost = (bound) => ({text: `at most ${bound}`, isMetBy: (value) => value <= bound});

/** @param {number} wanted @returns {Target} */
export const exactly = (wanted) => ({text: `${wanted}`, isMetBy: (value) => value === wanted});

/** @param {Figure} figure */
export const meetsTarget = ({value, target}) => target?.isMetBy(value) ?? true;

/** @param {number[]} samples */
export function median(samples) {
  const sorted = samples.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * The median of the rounds' ratios. A round's two samples were taken together, so a change of load falls on both.
 * @param {number[]} samples @param {number[]} baselines
 */
export const medianRatio = (samples, baselines) => median(samples.map((sample, round) => sample / baselines[round]));

export function describeMachine() {
  return [
    `${os.cpus()[0]?.model}, ${os.availableParallelism()} cores, ${Math.round(os.totalmem() / 2 ** 30)} GiB`,
    `${os.type()} ${os.release()} ${os.machine()}, Node.js ${process.version}, load ${os.loadavg()[0].toFixed(2)}`,
  ].join('\n');
}

/** @param {Figure} figure */
export function formatValue({value, unit = ''}) {
  const maximumFractionDigits = Math.abs(value) < 10 ? 2 : 1;
  return `${value.toLocaleString('en-US', {maximumFractionDigits})} ${unit}`.trim();
}

/** A Markdown table, so that it can be pasted into the docs. @param {Figure[]} figures */
export function formatTable(figures) {
  const header = ['Figure', 'Measured', 'Target', 'Verdict'];
  const rows = figures.map((figure) => [
    figure.chart ? `${figure.chart}: ${figure.name}` : figure.name,
    formatValue(figure),
    figure.target?.text ?? '',
    figure.target ? (meetsTarget(figure) ? 'pass' : 'FAIL') : '',
  ]);
  const widths = header.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column].length)));
  return [header, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
    .join('\n');
}
