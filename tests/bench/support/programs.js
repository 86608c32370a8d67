// The programs under measurement, and their set-up in a scratch home folder.
import {execFileSync} from 'node:child_process';
import {mkdirSync, writeFileSync} from 'node:fs';
import path from 'node:path';

const root = path.resolve(import.meta.dirname, '../../..');

export const tenon = path.join(root, 'build/bin/tenon');
export const echoServer = path.join(root, 'build/bin/tenon-echo-server');
export const benchServer = path.join(root, 'build/bin/tenon-bench-server');
export const benchClient = path.join(root, 'build/bin/tenon-bench-client');
export const benchSanitizer = path.join(root, 'build/bin/tenon-bench-sanitizer');
export const benchLoad = path.join(root, 'build/bin/tenon-bench-load');
export const benchRelay = path.join(root, 'build/bin/tenon-bench-relay');
export const sdkClient = path.join(root, 'tests/bench/programs/sdk-client.js');
export const mcporter = path.join(root, 'tests/node_modules/.bin/mcporter');
export const mcpProxy = path.join(root, 'tests/node_modules/.bin/mcp-proxy');
export const supergateway = path.join(root, 'tests/node_modules/.bin/supergateway');

/** JSON is YAML too. @param {string} file @param {object} content */
export function writeConfig(file, content) {
  mkdirSync(path.dirname(file), {recursive: true});
  writeFileSync(file, JSON.stringify(content));
}

/** Writes the user's config under `home`, with each server trusted. @param {string} home @param {object} servers */
export function configureTenon(home, servers) {
  const file = path.join(home, '.config/tenon/config.yaml');
  writeConfig(file, {servers});
  const env = {PATH: process.env.PATH, HOME: home};
  const trusted = Object.keys(servers).map(
    (name) => JSON.parse(execFileSync(tenon, ['show', name, '--json'], {cwd: home, env, encoding: 'utf8'})).fingerprint,
  );
  writeConfig(file, {servers, trusted});
}
