// A user whose server `m` is protected by oidc-provider.
import { join } from "node:path";

import { AuthorizationServer } from "../../fixtures/authorization-server.mjs";
import { ProtectedServer } from "../../fixtures/protected-server.mjs";
import { scenario } from "./sandbox.mjs";
import { assertLacks } from "./text.mjs";
import { until } from "./wait.mjs";

const BROWSER = join(import.meta.dirname, "../../fixtures/browser.mjs");

class SignInWorld {
  /** Every run of tenon. */
  #runs = [];

  constructor(box, authority, server) {
    Object.assign(this, { box, authority, server, vault: join(box.stateFolder, "vault") });
    box.env.TMPDIR = box.folder("../tmp"); // for Chromium's profile
    this.sitAtBrowser("alice");
  }

  /** Decides who meets the pages that $BROWSER opens. */
  sitAtBrowser(user, flags = "") {
    const { box } = this;
    const browse = `'${process.execPath}' '${BROWSER}' --user ${user} ${flags} "$1" >>'${box.path("ended")}' 2>&1`;
    box.env.BROWSER = box.script("browser", `echo "$1" >>'${box.path("opened")}'\nexec ${browse}`);
  }

  /** The URLs that $BROWSER has been started with. */
  get opened() {
    return this.box.read("opened").split("\n").filter(Boolean);
  }

  /** The page that $BROWSER first ended on. */
  async firstLanding() {
    return JSON.parse((await until("the browser's end", () => this.box.read("ended"))).split("\n")[0]);
  }

  /** Opens `url` by hand, in a browser that can't reach Tenon, and gives the page that it ends on. */
  async browseElsewhere(url, ...flags) {
    const browser = this.box.spawn(process.execPath, [BROWSER, "--user", "alice", "--elsewhere", ...flags, url]);
    return JSON.parse((await browser.ends()).stdout);
  }

  get signInFiles() {
    return this.box.filesUnder(join(this.vault, "sign-ins"));
  }

  /** Starts tenon with -v: `how` is "start" for pipes, or "terminal". */
  start(args, { how = "start", ...options } = {}) {
    this.#runs.push(this.box[how](`-v ${args}`, options));
    return this.#runs.at(-1);
  }

  run(args, { status = 0, input, ...options } = {}) {
    const child = this.start(args, options);
    child.closeInput(input);
    return child.ends(status);
  }

  /** Who the server takes the caller for. */
  async whoami(flags = "", options = {}) {
    return (await this.run(`call m:whoami ${flags}`, options)).stdout.trim();
  }

  /** Signs in, and waits until the access token has run out. Later tokens last. */
  async loginUntilExpiry() {
    const { authority } = this;
    const usual = authority.lifetime;
    authority.lifetime = 2;
    await this.run("login m");
    authority.lifetime = usual;
    const token = authority.tokens.access_token;
    await until("the token's expiry", async () => !(await authority.introspect(token)).active);
  }

  assertNothingLeaked(secrets) {
    const { box } = this;
    const written = [box.stateFolder, box.env.XDG_CACHE_HOME, box.env.XDG_DATA_HOME, box.env.XDG_RUNTIME_DIR];
    const files = written.flatMap((folder) => box.filesUnder(folder)).filter((file) => !file.startsWith(this.vault));
    const texts = [...this.#runs.map((run) => run.output), ...files.map((file) => box.read(file)), ...this.opened];
    for (const text of texts) assertLacks(text, ...this.authority.credentials, ...secrets);
  }
}

/**
 * A scenario in such a world, which also fails if a credential shows in any output, or in a file outside the vault.
 * `clients` are known to the provider, `secrets` are stored in the vault, and `settings` go at the top of the config.
 */
export function signInScenario(name, { transport, auth = "oauth", clients, secrets = {}, settings }, body) {
  scenario(name, async (box, context) => {
    const authority = await AuthorizationServer.start(context, clients);
    const server = await ProtectedServer.start(context, authority, transport);
    const world = new SignInWorld(box, authority, server);
    for (const [secret, input] of Object.entries(secrets)) await world.run(`secret set ${secret}`, { input });
    await box.use({ m: { url: server.url, transport, auth } }, settings);
    await body(world);
    world.assertNothingLeaked(Object.values(secrets));
  });
}
