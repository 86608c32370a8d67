// Today's Tenon opens all that the first release stored.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";

import { Admin, startPanel } from "../interop/support/panel.mjs";
import { scenario, suite } from "../interop/support/sandbox.mjs";
import { assertHas, ESC, namesOf } from "../interop/support/text.mjs";
import { pluginFolder, report } from "./frozen-plugin.mjs";
import { chatWith, READ_MORE, sample, sealedCall, stateFile, useSamples, VAULT_KEYS } from "./samples.mjs";

const recordsOf = (box, ...files) => files.flatMap((file) => sample(box, file).trim().split("\n").map((line) => JSON.parse(line)));

suite("version 1 of", () => {
  scenario("trust.json", async (box) => {
    await useSamples(box);
    const [plugin, wiki, local] = JSON.parse(sample(box, "state/trust.json")).grants;
    const grantOf = ({ fingerprint, granted_at }) => ({ fingerprint, granted_at });
    assert.deepEqual((await box.json("plugins show frozen")).grant, grantOf(plugin));

    // A URL in a --config file inside a repository needs trust, and its fingerprint covers no path.
    box.makeRepository();
    box.script("server", "true");
    async function screen(name, token = "fake-wiki-token") {
      const servers = {
        wiki: { url: "https://wiki.invalid/mcp", headers: { "X-Token": token } },
        local: { command: "./server", args: ["--quiet"], env: { LEVEL: "info" } },
      };
      box.write("servers.yaml", { servers, profiles: { work: {} } });
      const { trust, changes, grant } = await box.json(`show ${name} --config servers.yaml --profile work`);
      return { trust, changes, grant };
    }
    assert.deepEqual(await screen("wiki"), { trust: "trusted", changes: [], grant: grantOf(wiki) });
    assert.deepEqual((await screen("wiki", "another")).changes, ["header X-Token changed in its masked part"]);
    // A command's fingerprint covers its path, which is another here. The facts that it is made of must be the same.
    assert.deepEqual(await screen("local"), { trust: "changed", changes: [], grant: grantOf(local) });
  });

  scenario("a server's log", async (box) => {
    await useSamples(box);
    const { entries } = await box.json("logs t");
    const essence = ({ time, origin, level, text }) => ({ time, origin, level, text });
    assert.deepEqual(entries.map(essence), recordsOf(box, "state/logs/t-HASH.jsonl.1", "state/logs/t-HASH.jsonl").map(essence));
  });

  scenario("the audit log", async (box) => {
    await useSamples(box);
    assert.deepEqual((await box.json("audit")).entries, recordsOf(box, "state/audit.jsonl.1", "state/audit.jsonl"));
    assert.partialDeepStrictEqual((await box.json("audit --summary")).summary, [
      { tool: "t:renew", denied: 1 },
      { tool: "t:report", calls: 1, ok: 1, mean_ms: 0.121 },
    ]);
  });

  scenario("pins", async (box) => {
    await useSamples(box);
    assertHas((await box.run("review", { status: 4 })).output, "renew", "As it once was");
    await box.run("tools t");
    assert.equal(box.read(stateFile(box, "pins/t-HASH.json")), sample(box, "state/pins/t-HASH.json"));
  });

  scenario("panel.json", async (box) => {
    await useSamples(box);
    const admin = await Admin.logIn(await startPanel(box));
    const withoutSecrets = (_key, value) => (value?.vault ? null : value);
    for (const entry of Object.values(JSON.parse(sample(box, "state/panel.json"), withoutSecrets).servers)) {
      assert.partialDeepStrictEqual(await admin.ask("GET", `servers/${entry.name}/entry`), entry);
    }
    assertHas(await box.text("config"), ...["1", "2", "3"].map((digit) => `\${secret:panel.${digit.repeat(24)}}`));
    assert.deepEqual([(await admin.server("docs")).switch, (await admin.server("jira")).switch], ["on", "off"]);
    assert.deepEqual(namesOf((await box.json("tools frozen:s")).tools), ["report"]);
  });

  scenario("an overflow", async (box) => {
    await useSamples(box);
    assertHas(await box.text(READ_MORE), 'server="frozen:s" tool="report"', "the rest of a long result");
  });

  scenario("a cached list", async (box) => {
    await useSamples(box);
    await box.run("tools t");
    // Its name is a hash of all that the server is started with, paths too.
    const file = box.filesUnder(stateFile(box, "cache")).find((each) => box.read(each).includes("renew"));
    box.write(file, sample(box, "cached-tools.json"));
    assertHas(await box.text(["__complete", "fish", "tenon call t:"]), "t:remembered");
  });

  scenario("a plugin's origin", async (box) => {
    await useSamples(box);
    const { location } = JSON.parse(sample(box, "origin.json"));
    cpSync(process.env.FROZEN_PLUGIN, location, { recursive: true });
    box.write(join(location, "NEWS"), "from the origin");
    await box.run("plugins update frozen");
    assert.equal(box.read(join(pluginFolder(box), "NEWS")), "from the origin");
  });

  for (const vault of Object.keys(VAULT_KEYS)) {
    scenario(`the vault: ${vault}`, async (box) => {
      await useSamples(box, vault);
      const contents = () => box.filesUnder(stateFile(box, "vault")).filter((file) => file.endsWith(".json")).map(box.read, box);
      const before = contents();

      assert.equal((await report(box, "frozen:s:report")).settings.colour, "fake-api-key");
      assert.equal((await report(box, "t:report")).header, "Authorization: Bearer fake-access-token");
      assert.equal(await box.text("token show ci"), "tenon_fake-ci");
      assert.partialDeepStrictEqual((await box.json("token list")).tokens, [{ name: "ci", profile: "limited" }, { name: "default" }]);
      assert.ok((await sealedCall(box)).result.requestState);
      await (await chatWith(box, `${ESC}[A${ESC}[A`)).sees(/last question[^]*older/);
      // It reads every file, and finds fault only with the panel's command, which is not installed.
      const { findings } = await box.json("doctor", { status: 3 });
      assert.deepEqual(findings.filter(({ severity }) => severity === "error").map(({ subject }) => subject), ["files"]);

      assert.deepEqual(contents(), before, "Nothing had to be made afresh");
    });
  }
});
