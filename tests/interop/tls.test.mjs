// HTTPS to nginx with a private CA, in front of the everything server.
import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:https";

import { privateCa } from "./support/certificates.mjs";
import { everythingBackend, nginx } from "./support/proxies.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { assertHas, assertLacks } from "./support/text.mjs";

const sum = (server) => `call ${server}:get-sum a=2 b=40`;
const urlOf = ({ port }, host = "127.0.0.1", path = "/mcp") => `https://${host}:${port}${path}`;

/** A CA, and a way to put nginx in front of one everything server with a certificate from it. */
async function site(box) {
  const [backend, ca] = await Promise.all([everythingBackend(box), privateCa(box)]);
  const usual = await ca.issue("server", "IP:127.0.0.1", "DNS:localhost");
  return { ca, front: ({ certificate = usual, directives } = {}) => nginx(box, { backend, certificate, directives }) };
}

async function assertFails(box, server, ...parts) {
  const error = await box.error(sum(server), 3);
  assertHas(`${error.message}\n${error.hint}`, ...parts);
  return error;
}

suite("TLS", () => {
  scenario("a private CA is refused until it is listed, or checks are loudly turned off", async (box) => {
    const { ca, front } = await site(box);
    const server = await front();
    const url = urlOf(server);
    const der = box.write("ca.cer", new X509Certificate(box.read(ca.cert)).raw);
    await box.use({
      bare: { url },
      listed: { url: urlOf(server, "localhost"), tls: { extra_ca_certs: [box.path("gone.crt"), der] } },
      unchecked: { url, tls: { verify: false } },
    });

    const error = await assertFails(box, "bare", "unable to get local issuer certificate", "tls.extra_ca_certs");
    assert.equal(error.stage, "connect");
    assert.equal(server.log(), "");

    const listed = await box.run(sum("listed"));
    assertHas(listed.stdout, "42");
    assertHas(listed.stderr, "gone.crt", "No such file");
    assertHas(server.log(), "localhost POST /mcp 200");

    const unchecked = await box.run(sum("unchecked"));
    assertHas(unchecked.stdout, "42");
    assertHas(unchecked.stderr, "verify");
    assertLacks(server.log(), "127.0.0.1"); // An address is never sent as SNI.
  });

  scenario("extra CAs add to the system's roots", async (box) => {
    const { ca, front } = await site(box);
    const system = await privateCa(box, "system");
    const publicServer = await front({ certificate: await system.issue("server", "IP:127.0.0.1") });
    const servers = { public: { url: urlOf(publicServer) }, private: { url: urlOf(await front()) } };
    await box.use(servers, { tls: { extra_ca_certs: [ca.cert] } });

    const env = { SSL_CERT_FILE: system.cert };
    assertHas(await box.text(sum("public"), { env }), "42");
    assertHas(await box.text(sum("private"), { env }), "42");
    await assertFails(box, "public", "unable to get local issuer certificate");

    box.write("roots/system.pem", box.read(system.cert));
    await box.spawn("openssl", ["rehash", "roots"]).ends();
    assertHas(await box.text(sum("public"), { env: { SSL_CERT_DIR: box.path("roots") } }), "42");
  });

  scenario("the host name is checked, on loopback too", async (box) => {
    const { ca, front } = await site(box);
    const server = await front({ certificate: await ca.issue("other", "DNS:other.test") });
    const servers = { address: { url: urlOf(server) }, name: { url: urlOf(server, "localhost") } };
    await box.use(servers, { tls: { extra_ca_certs: [ca.cert] } });
    await assertFails(box, "address", "IP address mismatch");
    await assertFails(box, "name", "hostname mismatch");
    assert.equal(server.log(), "");
  });

  scenario("a client certificate is shown, and a wrong key is named", async (box) => {
    const { ca, front } = await site(box);
    const url = urlOf(await front({ directives: `ssl_verify_client on; ssl_client_certificate ${ca.cert};` }));
    const [me, other] = await Promise.all([ca.issue("me"), ca.issue("other")]);
    const servers = {
      me: { url, tls: { client_cert: me.cert, client_key: me.key } },
      mixed: { url, tls: { client_cert: me.cert, client_key: other.key } },
      nobody: { url },
    };
    await box.use(servers, { tls: { extra_ca_certs: [ca.cert] } });
    assertHas(await box.text(sum("me")), "42");
    assertHas((await box.run(sum("mixed"), { status: 2 })).stderr, "key values mismatch", "tls.client_key");
    await assertFails(box, "nobody", "400");
  });

  scenario("a handshake that fails for want of a client certificate names the setting", async (box, context) => {
    const ca = await privateCa(box);
    const { cert, key } = await ca.issue("server", "IP:127.0.0.1");
    for (const maxVersion of ["TLSv1.2", "TLSv1.3"]) {
      const server = createServer({ cert: box.read(cert), key: box.read(key), requestCert: true, maxVersion });
      context.after(() => server.close());
      await once(server.listen(0, "127.0.0.1"), "listening");
      await box.use({ strict: { url: urlOf(server.address()), tls: { extra_ca_certs: [ca.cert] } } });
      assert.equal((await assertFails(box, "strict", "alert", "tls.client_cert")).stage, "connect");
    }
  });

  scenario("a redirect is followed within the origin, and not down to http", async (box) => {
    const { ca, front } = await site(box);
    const directives = `location = /old { return 307 /mcp; }
      location = /down { return 307 http://127.0.0.1:$server_port/mcp; }
      gzip on; gzip_types *; gzip_min_length 1;`;
    const server = await front({ directives });
    const at = (path) => ({ url: urlOf(server, "127.0.0.1", path) });
    await box.use({ old: at("/old"), down: at("/down") }, { tls: { extra_ca_certs: [ca.cert] } });
    assertHas(await box.text(sum("old")), "42");
    await assertFails(box, "down", `http://127.0.0.1:${server.port}/mcp`, "not encrypted", `Try ${urlOf(server)}`);
  });

  scenario("a port without TLS is recognised", async (box) => {
    await box.use({ plain: { url: urlOf({ port: await everythingBackend(box) }) } });
    await assertFails(box, "plain", "wrong version number", "http://");
  });
});
