// OAuth clients that were set up for other products.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";

import { CALL, callUnattended, SIGN_IN_NEEDED, signIn, useOAuth, wording } from "./support/oauth.mjs";
import { scenario, suite } from "./support/sandbox.mjs";
import { assertHas } from "./support/text.mjs";

const FILES = {
  "claude-code": (url, oauth) => [".claude.json", { mcpServers: { m: { type: "http", url, oauth } } }],
  cline: (url, oauthClient) => [".cline/data/settings/cline_mcp_settings.json", { mcpServers: { m: { type: "streamableHttp", url, oauthClient } } }],
  gemini: (httpUrl, oauth) => [".gemini/settings.json", { mcpServers: { m: { httpUrl, oauth } } }],
  opencode: (url, oauth) => ["../config/opencode/opencode.json", { mcp: { m: { type: "remote", url, oauth } } }],
  vscode: (url, oauth) => ["../config/Code/User/mcp.json", { servers: { m: { type: "http", url, oauth } } }],
};

function useImport(box, product, url, oauth) {
  const [file, content] = FILES[product](url, oauth);
  box.write(join(box.home, file), content);
  box.configure({ imports: [product] });
}

suite("the callback", () => {
  const CASES = [
    ["claude-code", { clientId: "mine" }, /^http:\/\/localhost:\d+\/callback$/],
    ["cline", { clientId: "mine" }, /^http:\/\/127\.0\.0\.1:1456\/mcp\/oauth\/callback$/],
    ["gemini", { clientId: "mine" }, /^http:\/\/localhost:\d+\/oauth\/callback$/],
    ["gemini", { redirectUri: "http://127.0.0.1:7777/callback", clientId: "mine" }, /^http:\/\/127\.0\.0\.1:7777\/callback$/],
    ["opencode", { clientId: "mine" }, /^http:\/\/127\.0\.0\.1:19876\/mcp\/oauth\/callback$/],
    ["opencode", { clientId: "mine", callbackPort: 4321 }, /^http:\/\/127\.0\.0\.1:4321\/mcp\/oauth\/callback$/],
    ["opencode", { scope: "read" }, /^http:\/\/127\.0\.0\.1:\d+\/callback$/],
    ["vscode", { clientId: "mine" }, /^http:\/\/127\.0\.0\.1:33418\/$/],
  ];
  for (const [product, oauth, expected] of CASES) {
    scenario(`of ${product} with ${Object.keys(oauth).join(" and ")}`, async (box, t) => {
      const { server } = await useOAuth(box, t);
      useImport(box, product, server.url, oauth);
      const { sign_in_url } = await box.error(CALL, SIGN_IN_NEEDED);
      assert.match(new URL(sign_in_url).searchParams.get("redirect_uri"), expected);
    });
  }

  scenario("is listened on", async (box, t) => {
    const { server } = await useOAuth(box, t, { authority: { clients: { mine: {} } } });
    useImport(box, "gemini", server.url, { clientId: "mine" });
    await signIn(box);
  });

  scenario("counts for a project's fingerprint only if the file states it", async (box) => {
    const url = "https://tools.test/mcp";
    const own = box.write("tenon.yaml", { servers: { m: { url, auth: { scheme: "oauth", client_id: "mine" } } } });
    const withNoCallback = await box.fingerprint("m");
    rmSync(own);
    box.configure({ imports: ["opencode"] });
    const fingerprintWith = (oauth) => {
      box.write("opencode.json", FILES.opencode(url, oauth)[1]);
      return box.fingerprint("m");
    };
    assert.equal(await fingerprintWith({ clientId: "mine" }), withNoCallback);
    assert.notEqual(await fingerprintWith({ clientId: "mine", callbackPort: 19876 }), withNoCallback);
  });
});

suite("Gemini's issuer", () => {
  scenario("is the only one that the client is sent to", async (box, t) => {
    const { server, authority, opened } = await useOAuth(box, t, { authority: { clients: { mine: {} } } });
    useImport(box, "gemini", server.url, { clientId: "mine", issuer: `${authority.url}/other` });
    assertHas(wording(await box.error(`--login ${CALL}`, SIGN_IN_NEEDED)), `${authority.url}/other`);
    assert.deepEqual(opened(), []);
  });

  scenario("keeps a token that it issued before it was named, and no other", async (box, t) => {
    const { server, authority } = await useOAuth(box, t, { authority: { clients: { mine: {} } } });
    useImport(box, "gemini", server.url, { clientId: "mine" });
    await signIn(box);
    useImport(box, "gemini", server.url, { clientId: "mine", issuer: authority.url });
    authority.expireAccessTokens();
    await callUnattended(box);
    useImport(box, "gemini", server.url, { clientId: "mine", issuer: `${authority.url}/other` });
    await box.error(CALL, SIGN_IN_NEEDED);
  });
});
