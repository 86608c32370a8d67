// nginx as a reverse proxy, set up as an administrator would for speed.
import {once} from 'node:events';
import {writeFileSync} from 'node:fs';
import {createServer} from 'node:net';
import path from 'node:path';

import {nginx} from './programs.js';

/** nginx can't choose a port itself. */
async function freePort() {
  await using server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  return /** @type {import('node:net').AddressInfo} */ (server.address()).port;
}

/** @param {number} port @param {string} upstream */
const configuration = (port, upstream) => `
daemon off;
worker_processes auto;
pid nginx.pid;
error_log stderr notice;
events { worker_connections 1024; }
http {
  access_log off;
  keepalive_requests 100000000;
  ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`).join(' ')}
  upstream mcp {
    server ${upstream};
    keepalive 64;
    keepalive_requests 100000000;
  }
  server {
    listen 127.0.0.1:${port};
    location / {
      proxy_pass http://mcp;
      proxy_http_version 1.1;
      proxy_set_header Connection "";
    }
  }
}
`;

/** @param {string} url The server's. @returns {Promise<(home: string) => import('./gateways.js').Recipe>} */
export async function nginxBefore(url) {
  const {host, pathname} = new URL(url);
  const port = await freePort();
  return (home) => {
    const file = path.join(home, 'nginx.conf');
    writeFileSync(file, configuration(port, host));
    return {
      argv: [nginx, '-p', home, '-c', file, '-e', 'stderr'],
      listening: {url: `http://127.0.0.1:${port}${pathname}`, announcement: /start worker process/},
      tool: 'echo',
    };
  };
}
