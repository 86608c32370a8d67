// A newcomer with the well-behaved clients' token, who needs a little of everything that a neighbour can use up.
import { Client } from "./client.mjs";
import { LARGE_REQUEST_BYTES } from "./load.mjs";

const MEDIUM_REQUEST_BYTES = 20_000;

let visits = 0;

/** The checker notes whatever fails. */
export async function callAsNewcomer({ gateway, checker, serverSet }) {
  const name = `newcomer-${++visits}`;
  const inSession = new Client(gateway, name, false);
  if (await checker.open(inSession)) {
    for (const padding of [MEDIUM_REQUEST_BYTES, LARGE_REQUEST_BYTES]) {
      await checker.call(inSession, serverSet.named("steady-stdio"), { padding, bytes: padding });
    }
    // In a session, whose end frees the connection. The token's own newcomers would otherwise use up its share.
    await checker.call(inSession, serverSet.named("private-http"));
    await checker.close(inSession);
  }
  const answering = new Client(gateway, name, true, { elicitation: {} });
  await checker.call(answering, serverSet.named("steady-stdio"));
  await checker.close(answering);
}
