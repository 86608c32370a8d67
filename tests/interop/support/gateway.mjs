// `tenon serve --http` in a sandbox.

/**
 * Starts a gateway on a free loopback port, with the sandbox's config and these further arguments.
 * `url` is the MCP endpoint. With --no-auth there is no `token`, and `headers` is empty.
 */
export async function startGateway(box, args = [], options = {}) {
  const child = box.start(["serve", "--http", "0", ...args], options);
  await child.sees(/listening on \S+\n/);
  const url = child.stderr.match(/listening on (\S+)/)[1];
  const token = args.includes("--no-auth") ? undefined : await box.text("token show", options);
  return {
    child,
    url,
    token,
    origin: new URL(url).origin,
    port: Number(new URL(url).port),
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    /** Drains it, and asserts that it ends well. */
    stop() {
      child.kill("SIGTERM");
      return child.ends(0);
    },
  };
}
