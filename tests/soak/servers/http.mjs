// A server of the soak, on HTTP. It prints its URL, and a line for each token that is renewed.
import { MockAuthorizationServer } from "../../fixtures/mock-authorization-server.mjs";
import { event, MockHttpServer, toolResult } from "../../fixtures/mock-http-server.mjs";
import { startProtectedServer } from "../../fixtures/mock-protected-server.mjs";
import { runTool, settings } from "./tool.mjs";

const forever = { after() {} };

const eventsOf = (messages) => messages.map((message) => event(message)).join("");

/** By a question's id, the call that waits for its answer. */
const askers = new Map();

function serveCall(exchange, server) {
  server.exchanges.length = 0; // It would keep a million.
  const asker = exchange.what === "answer" && askers.get(exchange.message.id);
  if (asker) asker.response.end(event(toolResult(asker.message.id, "the question got no answer")));
  // The mock refuses a request with a dead token or session, and then the tool must not have run.
  const session = exchange.headers["mcp-session-id"];
  const isWelcome = (!server.authority || exchange.grant) && (!session || server.sessions.has(session));
  if (exchange.what !== "tools/call" || !isWelcome) return false;

  const messages = runTool(exchange.message, {
    cut: (unsent) => exchange.cut(eventsOf(unsent).slice(0, -10)),
    // With no byte of an answer, this looks just like a kept-alive connection that had timed out.
    drop: () => exchange.socket.destroy(),
    linger(unsent) {
      setTimeout(() => exchange.stream(eventsOf(unsent)).end(), settings.lingerMs);
    },
    ignore() {},
    // It then waits for as long as the gateway does.
    ask(_, call) {
      const params = { message: `question ${call}`, requestedSchema: { type: "object", properties: {} } };
      exchange.stream(event({ jsonrpc: "2.0", id: `question-${call}`, method: "elicitation/create", params }));
      askers.set(`question-${call}`, exchange);
      exchange.response.on("close", () => askers.delete(`question-${call}`));
    },
    expire() {
      server.authority.expireAccessTokens();
      return true;
    },
  });
  if (messages.length === 1) exchange.send(200, messages[0]);
  if (messages.length > 1) exchange.stream(eventsOf(messages)).end();
  return true;
}

async function start() {
  const options = { kind: settings.kind, host: settings.host, port: settings.port, fault: serveCall };
  if (!settings.oauth) return MockHttpServer.start(forever, options);
  const fault = ({ what }) => void (what === "refresh_token" && console.log("renewed"));
  return startProtectedServer(forever, await MockAuthorizationServer.start(forever, { fault }), options);
}

// The soak holds the other end, so this ends with it.
process.stdin.on("end", () => process.exit()).resume();
console.log(`listening on ${(await start()).url}`);
