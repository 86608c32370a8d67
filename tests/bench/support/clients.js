// Clients of a gateway that are light enough to run in thousands. All offer elicitation.
import assert from 'node:assert/strict';
import {once} from 'node:events';
import {Agent, request} from 'node:http';
import {text as readText} from 'node:stream/consumers';

import {STATELESS} from './revisions.js';

/**
 * @typedef {object} Client
 * @property {(tool: string, text?: string) => Promise<string>} call Gives the result as JSON. Throws if it failed.
 * @property {() => Promise<{isOpen: boolean}>} listen Opens a stream for notifications.
 *
 * @typedef {() => Promise<Client>} Connect
 * @typedef {{id?: number, method?: string, params?: any, result?: any}} Message
 */

const META = 'io.modelcontextprotocol/';
const capabilities = {elicitation: {}};
const clientInfo = {name: 'tenon-bench', version: '1'};
const INITIALIZED = {jsonrpc: '2.0', method: 'notifications/initialized'};
const LISTENING = {notifications: {toolsListChanged: true}};

let lastId = 0;

/** @param {string} revision @param {string} method @param {object} params @returns {Message & {id: number}} */
function makeRequest(revision, method, params) {
  const _meta = {[`${META}protocolVersion`]: revision, [`${META}clientCapabilities`]: capabilities, [`${META}clientInfo`]: clientInfo};
  const message = {jsonrpc: '2.0', id: ++lastId, method, params: revision === STATELESS ? {...params, _meta} : params};
  return message;
}

/** @param {string} revision */
const makeInitialize = (revision) => makeRequest(revision, 'initialize', {protocolVersion: revision, capabilities, clientInfo});

/** @param {string} revision @param {(message: Message & {id: number}) => Promise<Message>} ask @returns {Client['call']} */
const callsThrough = (revision, ask) => async (name, text) => {
  const message = makeRequest(revision, 'tools/call', {name, arguments: {text}});
  const reply = await ask(message);
  assert.ok(reply.id === message.id && reply.result && !reply.result.isError, `${name} failed: ${JSON.stringify(reply)}`);
  return JSON.stringify(reply.result);
};

/**
 * Each client has one connection, and a session if the revision has them.
 * @param {{url: string, token?: string}} gateway @param {string} revision
 * @param {{defer: (hangUp: () => void) => void}} running @returns {Connect}
 */
export const overHttp = ({url, token}, revision, running) => async () => {
  const agent = new Agent({keepAlive: true, maxSockets: 1});
  running.defer(() => agent.destroy());
  /** @type {Record<string, string>} */
  const headers = {
    Authorization: `Bearer ${token}`,
    'Content-Type': 'application/json',
    Accept: 'application/json, text/event-stream',
    'MCP-Protocol-Version': revision,
  };

  /** A GET if there is no message. @param {Message} [message] @returns {Promise<import('node:http').IncomingMessage>} */
  async function send(message) {
    const name = message?.params?.name;
    const mirrored = revision === STATELESS ? {'Mcp-Method': message?.method, ...(name && {'Mcp-Name': name})} : {};
    const sent = request(url, {agent, method: message ? 'POST' : 'GET', headers: {...headers, ...mirrored}});
    const [response] = await once(sent.end(JSON.stringify(message)), 'response');
    sent.on('error', () => {}); // From now on the response reports them.
    if (response.statusCode >= 300) assert.fail(`HTTP ${response.statusCode}: ${await readText(response)}`);
    return response;
  }

  if (revision !== STATELESS) {
    const response = await send(makeInitialize(revision));
    headers['Mcp-Session-Id'] = `${response.headers['mcp-session-id']}`;
    await readText(response);
    await readText(await send(INITIALIZED));
  }
  return {
    call: callsThrough(revision, async (message) => {
      const body = await readText(await send(message));
      return JSON.parse(body.match(/^data: (.*)$/gm)?.at(-1)?.slice('data: '.length) ?? body);
    }),
    async listen() {
      const response = await send(revision === STATELESS ? makeRequest(revision, 'subscriptions/listen', LISTENING) : undefined);
      const stream = {isOpen: true};
      response.on('error', () => {}).on('close', () => (stream.isOpen = false)).resume();
      return stream;
    },
  };
};

/**
 * There is one client, whose requests all share the pipes.
 * @param {{stdin: NodeJS.WritableStream, lines: import('node:readline').Interface}} gateway
 * @param {string} revision @returns {Connect}
 */
export function overStdio({stdin, lines}, revision) {
  /** By a request's id, who gets the next message about it. @type {Map<number, (message: Message) => void>} */
  const waiting = new Map();
  lines.on('line', (line) => {
    const message = JSON.parse(line);
    const id = message.method ? message.params?._meta?.[`${META}subscriptionId`] : message.id;
    waiting.get(id)?.(message);
    waiting.delete(id);
  });
  lines.on('close', () => waiting.forEach((deliver) => deliver({})));

  /** @param {Message} message */
  const send = (message) => stdin.write(`${JSON.stringify(message)}\n`);
  /** @param {Message & {id: number}} message @returns {Promise<Message>} */
  const ask = (message) =>
    new Promise((resolve) => {
      waiting.set(message.id, resolve);
      send(message);
    });

  /** @type {Client} */
  const client = {
    call: callsThrough(revision, ask),
    async listen() {
      const message = makeRequest(revision, 'subscriptions/listen', LISTENING);
      const first = await ask(message);
      assert.equal(first.method, 'notifications/subscriptions/acknowledged', JSON.stringify(first));
      const stream = {isOpen: true};
      waiting.set(message.id, () => (stream.isOpen = false));
      return stream;
    },
  };
  const opened = revision === STATELESS ? Promise.resolve() : ask(makeInitialize(revision)).then(() => send(INITIALIZED));
  return () => opened.then(() => client);
}
