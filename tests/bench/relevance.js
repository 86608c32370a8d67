// Scores `tenon search` on labelled searches: node tests/bench/relevance.js CATALOG.json QUERIES.jsonl
//
// The catalog is {SERVER: {description, tools}}, and each line of the queries is {query, relevant: [TOOL NAME]}.
import {mkdtempDisposableSync, readFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import path from 'node:path';

import {run} from './support/process.js';
import {configureTenon, listingServer, tenon} from './support/programs.js';

const [catalog, queries] = process.argv.slice(2).map((file) => readFileSync(file, 'utf8'));
using scratch = mkdtempDisposableSync(path.join(tmpdir(), 'tenon-relevance-'));
const home = scratch.path;

const servers = Object.entries(JSON.parse(catalog)).map(([name, {description, tools}], number) => [
  name.replaceAll(':', ' '),
  {...listingServer(path.join(home, `${number}.json`), tools), description},
]);
configureTenon(home, Object.fromEntries(servers));

const searches = queries.trim().split('\n').map((line) => JSON.parse(line));
const hits = searches.filter(({query, relevant}) => {
  /** @type {{tools: {name: string}[], errors: {message: string}[]}} */
  const found = JSON.parse(run({home, argv: [tenon, 'search', '--json', '--limit', '5', '--', query]}).stdout);
  if (found.errors.length > 0) throw new Error(found.errors[0].message);
  return found.tools.some(({name}) => relevant.includes(name));
});
console.log(`hit@5: ${(hits.length / searches.length).toFixed(3)} (${hits.length} of ${searches.length})`);
