// The everything server through tinyproxy. Only the proxy knows where mcp.test is.
import assert from "node:assert/strict";

import { privateCa } from "./support/certificates.mjs";
import { everythingBackend, nginx, tinyproxy } from "./support/proxies.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { assertHas, assertLacks } from "./support/text.mjs";

const sum = (server) => `call ${server}:get-sum a=2 b=40`;

async function useServers(box) {
  const [backend, ca] = await Promise.all([everythingBackend(box), privateCa(box)]);
  const { port } = await nginx(box, { backend, certificate: await ca.issue("server", "DNS:mcp.test") });
  const servers = {
    plain: { url: `http://mcp.test:${backend}/mcp` },
    secure: { url: `https://mcp.test:${port}/mcp` },
    misnamed: { url: `https://other.test:${port}/mcp` },
    local: { url: `http://localhost:${backend}/mcp` },
  };
  await box.use(servers, { tls: { extra_ca_certs: [ca.cert] } });
}

suite("proxies", () => {
  scenario("http is forwarded, https is tunnelled and still checked, and loopback goes direct", async (box, context) => {
    const [proxy] = await Promise.all([tinyproxy(box, context), useServers(box)]);
    const url = `http://127.0.0.1:${proxy.port}`;

    assertHas(await box.text(sum("local"), { env: { HTTP_PROXY: url, http_proxy: url, ALL_PROXY: url } }), "42");
    assertLacks(proxy.log(), "Request");

    assertHas(await box.text(sum("plain"), { env: { http_proxy: url } }), "42");
    assertHas(proxy.log(), "POST http://mcp.test:");
    assertHas(await box.text(sum("secure"), { env: { HTTPS_PROXY: url } }), "42");
    assertHas(proxy.log(), "CONNECT mcp.test:");
    assertHas((await box.error(sum("misnamed"), 3, { env: { all_proxy: url } })).message, "hostname mismatch");
  });

  scenario("credentials reach the proxy, and no message", async (box, context) => {
    const [proxy] = await Promise.all([tinyproxy(box, context, "BasicAuth me right-word"), useServers(box)]);
    const as = (userinfo) => ({ env: { ALL_PROXY: `http://${userinfo}127.0.0.1:${proxy.port}` } });

    for (const server of ["plain", "secure"]) {
      assertHas(await box.text(sum(server), as("me:right%2Dword@")), "42");
      const error = await box.error(sum(server), 3, as(""));
      assert.equal(error.stage, "connect");
      assertHas(error.message, "407", "ALL_PROXY");
      assertHas(error.hint, "credentials");
    }
    const refused = await box.run(sum("secure"), { ...as("me:wrong-word@"), status: 3 });
    assertHas(refused.stderr, "the proxy 127.0.0.1");
    assertLacks(refused.output, "wrong-word");
  });
});
