import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { join } from "node:path";

export const builtPlugin = (name) => join(process.env.EXAMPLE_BUILDS, `sdk.example.${name}`, "plugins", name);

/** Drops the built `plugins` into the user's folder, then enables and trusts them and the servers. */
export async function useExamples(box, plugins, servers, settings = {}) {
  const names = Object.keys(plugins);
  for (const name of names) {
    cpSync(builtPlugin(name), join(box.env.XDG_DATA_HOME, "tenon/plugins", name), { recursive: true });
  }
  box.configure({ ...settings, plugins, servers });
  const shown = await Promise.all(names.map((name) => box.json(["plugins", "show", name])));
  box.configure({ ...settings, plugins, servers, trusted: shown.map((plugin) => plugin.fingerprint) });
  await box.trust(...Object.entries(servers).map(([name, { source }]) => (source ? `${source}:${name}` : name)));
}

/** Listens until the test ends, and gives the address. */
export async function listen(context, server, ...where) {
  server.on("connection", (socket) => {
    socket.on("error", () => {}); // The command may hang up at any time.
    context.after(() => socket.destroy());
  });
  await once(server.listen(...where), "listening");
  context.after(() => void server.close());
  return server.address();
}

/** Starts a stdio server for a listener to stand in front of. It ends with the sandbox. */
export function startBehind(box, { command, args }) {
  const child = spawn(command, args, { cwd: box.work, env: box.env, stdio: ["pipe", "pipe", "ignore"] });
  child.stdin.on("error", () => {});
  return child;
}
