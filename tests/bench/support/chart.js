// Figures as bars, in SVG.
import {formatValue} from './report.js';

/** @import {Figure} from './report.js' */

const [panelWidth, labelWidth, barWidth, rowHeight, columns] = [440, 130, 190, 22, 2];

/** @param {string} title @param {Figure[]} figures */
function drawPanel(title, figures) {
  const largest = Math.max(...figures.map(({value}) => value));
  const bars = figures.map((figure, index) => {
    const y = rowHeight * (index + 1);
    const width = Math.max(1, Math.round((barWidth * figure.value) / largest));
    return `<text y="${y}">${figure.name}</text>
      <rect x="${labelWidth}" y="${y - 12}" width="${width}" height="15" fill="${figure.name.startsWith('Tenon') ? '#2f5fd0' : '#aab2c0'}"/>
      <text x="${labelWidth + width + 6}" y="${y}">${formatValue(figure)}</text>`;
  });
  const better = figures[0].unit?.endsWith('/s') ? 'more' : 'less';
  return `<text><tspan font-weight="bold">${title}</tspan> (${better} is better)</text>${bars.join('')}`;
}

/** @param {Figure[]} figures Those that name a chart are drawn. */
export function drawChart(figures) {
  const panels = [...Map.groupBy(figures.filter(({chart}) => chart), ({chart = ''}) => chart)];
  const height = rowHeight * (2 + Math.max(0, ...panels.map(([, bars]) => bars.length)));
  const placed = panels.map(([title, bars], index) => {
    const [x, y] = [16 + panelWidth * (index % columns), 28 + height * Math.floor(index / columns)];
    return `<g transform="translate(${x} ${y})">${drawPanel(title, bars)}</g>`;
  });
  const size = `width="${columns * panelWidth}" height="${height * Math.ceil(panels.length / columns)}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="13" fill="#1b2130">
    <rect ${size} fill="#fff"/>${placed.join('\n')}</svg>\n`;
}
