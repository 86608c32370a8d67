// A configured credential goes to its own issuer alone, whatever the server or a later config names.
import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";

import { scenario } from "./support/sandbox.mjs";
import { assertHas } from "./support/text.mjs";

const DOCUMENT = "https://client.test/tenon.json";

/** A site that is a protected server and an issuer. `posts` has the paths of the OAuth requests that it got. */
async function startSite(context) {
  const site = { posts: [] };
  const server = createServer((request, response) => {
    const { url } = site;
    const answers = {
      "/.well-known/oauth-protected-resource": { resource: url, authorization_servers: [site.names ?? url] },
      "/.well-known/oauth-authorization-server": {
        issuer: site.posesAs ?? url,
        token_endpoint: `${url}/token`,
        revocation_endpoint: `${url}/revoke`,
        authorization_endpoint: `${url}/authorize`,
        code_challenge_methods_supported: ["S256"],
      },
      "/token": { access_token: "an-access-token", token_type: "Bearer" },
      "/revoke": {},
    };
    const answer = answers[request.url];
    if (answer && request.method === "POST") site.posts.push(request.url);
    response.writeHead(answer ? 200 : 401, { "Content-Type": "application/json" }).end(JSON.stringify(answer ?? {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close());
  site.url = `http://127.0.0.1:${server.address().port}`;
  return site;
}

const configure = (box, { url }, auth) => box.use({ m: { url, auth: { scheme: "oauth", ...auth } } });

function run(box, args, status = 0) {
  const child = box.start(args);
  child.closeInput();
  return child.ends(status);
}

scenario("a site that poses as the expected issuer gets no signed assertion", async (box, context) => {
  const [impostor, issuer] = [await startSite(context), await startSite(context)];
  impostor.posesAs = issuer.url;
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const private_key = privateKey.export({ type: "pkcs8", format: "pem" });
  await configure(box, impostor, { issuer: issuer.url, client_metadata_url: DOCUMENT, private_key });

  const { stdout, stderr } = await run(box, "test m", 5);
  const state = (stdout + stderr).match(/[?&]state=([\w-]+)/)[1];
  await run(box, `login m --callback http://127.0.0.1/callback?code=a-code&state=${state}`);
  assert.deepEqual([impostor.posts, issuer.posts], [[], ["/token"]]);
});

scenario("a workload's assertion does not follow the server to another issuer", async (box, context) => {
  const [server, other] = [await startSite(context), await startSite(context)];
  await configure(box, server, { grant: "jwt_bearer", assertion: "an-assertion", client_metadata_url: DOCUMENT });
  await run(box, "login m");
  server.names = other.url;
  assertHas((await run(box, "login m", 5)).stderr, "were not sent");
  assert.deepEqual(other.posts, []);
});

scenario("logout does not send a new issuer's secret to the old one", async (box, context) => {
  const [server, other] = [await startSite(context), await startSite(context)];
  const client = { grant: "client_credentials", client_id: "robot" };
  await configure(box, server, { ...client, issuer: server.url, client_secret: "the-old-secret" });
  await run(box, "login m");
  await configure(box, server, { ...client, issuer: other.url, client_secret: "the-new-secret" });
  assertHas((await run(box, "logout m")).stderr, "could not revoke");
  assert.deepEqual(server.posts, ["/token"]);
});
