import path from 'node:path';

import {compareGateways, manyClients} from '../support/comparison.js';
import {tenonWith} from '../support/gateways.js';
import {startHttpServer} from '../support/http-server.js';
import {run} from '../support/process.js';

export const title = 'the gateway with TLS, and with an HTTP upstream';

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
  await using plain = await startHttpServer();
  await using secure = await startHttpServer(tls);
  const setUps = {
    Defaults: tenonWith(),
    'TLS to the clients': tenonWith(undefined, {gateway: {tls}}),
    'HTTP upstream': tenonWith({example: {url: plain.url}}),
    'HTTPS upstream': tenonWith({example: {url: secure.url}}, {tls: {extra_ca_certs: [tls.cert]}}),
  };
  const subjects = Object.entries(setUps).map(([name, recipe]) => ({name, recipe}));
  const results = await compareGateways(subjects, scratch, {warmUp: 1, timed: 1, rounds: 5});
  return results.flatMap(({name, rate, time}) => [
    {name: `${name}: ${manyClients} clients`, value: rate, unit: 'calls/s'},
    {name: `${name}: median at 1 client`, value: time, unit: 'µs'},
  ]);
}
