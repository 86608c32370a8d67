import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import path from 'node:path';

import {compareGateways, manyClients, tenonWith} from '../support/gateways.js';
import {startHttpServer} from '../support/http-server.js';
import {run} from '../support/process.js';

export const title = 'the gateway with the audit log, TLS and an HTTP upstream';

/** @param {string} home */
function makeCertificate(home) {
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => path.join(home, name));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bench -addext subjectAltName=IP:127.0.0.1';
  run({home, argv: ['openssl', ...request.split(' '), '-out', cert, '-keyout', key]});
  return {cert, key};
}

/** @param {string} scratch @returns {Promise<import('../support/report.js').Figure[]>} */
export async function measure(scratch) {
  const tls = makeCertificate(scratch);
  const log = path.join(scratch, 'audit.jsonl');
  await using plain = await startHttpServer();
  await using secure = await startHttpServer(tls);
  const setUps = {
    Defaults: tenonWith(),
    'Audit log on': tenonWith(undefined, {audit: {path: log}}),
    'TLS to the clients': tenonWith(undefined, {gateway: {tls}}),
    'HTTP upstream': tenonWith({example: {url: plain.url}}),
    'HTTPS upstream': tenonWith({example: {url: secure.url}}, {tls: {extra_ca_certs: [tls.cert]}}),
  };
  const results = await compareGateways(setUps, scratch, {warmUp: 1, timed: 2});
  assert.ok(readFileSync(log).includes('"echo"'), 'the audit log should hold the calls');
  return results.flatMap(({name, rate, time}) => [
    {name: `${name}: ${manyClients} clients`, value: rate, unit: 'calls/s'},
    {name: `${name}: median at 1 client`, value: time, unit: 'µs'},
  ]);
}
