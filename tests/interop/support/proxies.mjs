// nginx and tinyproxy on loopback. Each runs in the sandbox, and ends with it.
import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";

import { packageProgram } from "./servers.mjs";
import { until } from "./wait.mjs";

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

/** Neither program takes port 0, so a port is picked for it, and another if that was taken meanwhile. */
async function startDaemon(box, start) {
  for (let attempt = 1; ; attempt++) {
    const probe = createServer();
    const port = await listen(probe);
    await once(probe.close(), "close");

    const folder = box.folder(`../daemon-${port}`);
    const child = start(port, folder);
    const listens = () => box.exists(`${folder}/pid`);
    await until(
      () => `the start of ${child}`,
      () => listens() || child.ended,
    );
    if (listens()) return { port, log: () => box.read(`${folder}/log`) };
    if (attempt === 3) throw new Error(`It did not start: ${child}`);
  }
}

/** The everything server on Streamable HTTP at /mcp. Gives its port. */
export async function everythingBackend(box) {
  const preload = join(import.meta.dirname, "../../fixtures/loopback.mjs");
  const args = ["--import", preload, packageProgram("mcp-server-everything"), "streamableHttp"];
  const child = box.spawn(process.execPath, args, { env: { PORT: "0" } });
  await child.sees(/loopback port \d+\n/);
  return Number(child.output.match(/loopback port (\d+)/)[1]);
}

/** `sitesOn(port)` gives the rest of the http block. */
function startNginx(box, sitesOn) {
  return startDaemon(box, (port, folder) => {
    const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
    const config = `daemon off; master_process off; pid pid; events {}
      http { ${temporary.join(" ")} ${sitesOn(port)} }`;
    const args = ["-p", folder, "-e", "stderr", "-c", box.write(`${folder}/nginx.conf`, config)];
    return box.spawn("nginx", args, { env: { PATH: `${box.env.PATH}:/usr/sbin` } });
  });
}

/**
 * nginx with TLS, in front of the port `backend`. `directives` go into its server block.
 * Gives `{port, log}`; the log has a line for each request: connection, SNI, method, path and status.
 */
export function nginx(box, { backend, certificate, directives = "" }) {
  return startNginx(
    box,
    (port) => `
      log_format brief '$connection $ssl_server_name $request_method $uri $status';
      access_log log brief;
      server {
        listen 127.0.0.1:${port} ssl;
        ssl_protocols TLSv1.2 TLSv1.3;
        ssl_certificate ${certificate.cert};
        ssl_certificate_key ${certificate.key};
        ${directives}
        location / { proxy_pass http://127.0.0.1:${backend}; proxy_http_version 1.1; proxy_buffering off; }
      }`,
  );
}

/** nginx, giving requests to these ports in turn. Gives `{port, log}`; each line has Mcp-Method and the backend. */
export function roundRobin(box, ports) {
  return startNginx(
    box,
    (port) => `
      log_format brief '$http_mcp_method $upstream_addr';
      access_log log brief;
      upstream replicas { ${ports.map((each) => `server 127.0.0.1:${each};`).join(" ")} }
      server {
        listen 127.0.0.1:${port};
        location / { proxy_pass http://replicas; proxy_http_version 1.1; proxy_set_header Host $http_host; }
      }`,
  );
}

/** nginx, serving the port `backend` under a path such as "/team", which it strips. Gives `{port}`. */
export function underPrefix(box, prefix, backend, directives = "") {
  return startNginx(
    box,
    (port) => `
      access_log off;
      server {
        listen 127.0.0.1:${port};
        location ${prefix}/ { proxy_pass http://127.0.0.1:${backend}/; proxy_http_version 1.1; ${directives} }
      }`,
  );
}

/** A proxy that takes every host for 127.0.0.1, so that a name under .test needs no resolver. Gives its port. */
function loopbackProxy(context) {
  const server = createServer((incoming, outgoing) => {
    const { port, pathname, search } = new URL(incoming.url);
    const { method, headers } = incoming;
    const options = { host: "127.0.0.1", port, path: pathname + search, method, headers, agent: false };
    const onward = request(options, (answer) => {
      outgoing.writeHead(answer.statusCode, answer.headers).flushHeaders();
      pipeline(answer, outgoing, () => {});
    });
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
  });
  server.on("connect", ({ url }, client) => {
    client.write("HTTP/1.1 200 Connected\r\n\r\n");
    pipeline(client, connect(Number(url.split(":").at(-1)), "127.0.0.1"), client, () => {});
  });
  context.after(() => server.close().closeAllConnections());
  return listen(server);
}

/** tinyproxy, through which every name leads to 127.0.0.1. Gives `{port, log}`. */
export async function tinyproxy(box, context, ...directives) {
  const upstream = await loopbackProxy(context);
  return startDaemon(box, (port, folder) => {
    const config = [
      `Port ${port}`,
      "Listen 127.0.0.1",
      "Timeout 60",
      `PidFile "${folder}/pid"`,
      `LogFile "${folder}/log"`,
      "LogLevel Connect",
      `Upstream http 127.0.0.1:${upstream}`,
      ...directives,
    ];
    return box.spawn("tinyproxy", ["-d", "-c", box.write(`${folder}/tinyproxy.conf`, `${config.join("\n")}\n`)]);
  });
}
