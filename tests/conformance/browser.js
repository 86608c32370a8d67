// Usage: browser.js URL
// Stands in for a person's browser. The suite's authorization servers ask nothing, so it only follows redirects.
import assert from 'node:assert/strict';

const mostRedirects = 10;

/** @param {URL} url @param {number} redirects */
async function visit(url, redirects) {
  assert.ok(['localhost', '127.0.0.1', '[::1]'].includes(url.hostname), `${url.origin} is not on this machine`);
  assert.ok(redirects <= mostRedirects, 'too many redirects');
  const response = await fetch(url, {redirect: 'manual', signal: AbortSignal.timeout(20_000)});
  await response.text();
  console.error(`browser: ${response.status} from ${url.origin}${url.pathname}`);
  const location = response.headers.get('location');
  if (location) await visit(new URL(location, url), redirects + 1);
}

await visit(new URL(process.argv[2]), 0);
