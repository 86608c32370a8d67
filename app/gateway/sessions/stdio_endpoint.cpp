#include "gateway/sessions/stdio_endpoint.hpp"

#include "gateway/errors.hpp"
#include "gateway/sessions/lines.hpp"
#include "gateway/sessions/message_stream.hpp"

namespace tenon::gateway {
namespace {

/// False at the end of input.
bool take_line(LineReader& reader, MessageStream& stream, Channel& out) {
  try {
    std::optional<std::string> line = reader.next();
    if (!line) return false;
    if (!json::View(without_byte_order_mark(*line)).exists()) return true;
    const auto text = std::make_shared<const std::string>(std::move(*line));
    stream.take(text, parse_message(*text));
  } catch (const Error& error) {
    out.send(error_response({}, error.status == Status::too_large ? invalid_request(error.message) : error));
  }
  return true;
}

}  // namespace

void serve_lines(Engine& engine, int in, int out, const Principal& principal, Call stop) {
  const std::shared_ptr<Client> presence = engine.clients.add(
      {.principal = principal, .revision = mcp::stateless_revision, .capabilities = "{}", .is_on_stream = true});
  LineWriter writer(out, presence->ended().call());
  MessageStream stream(engine, writer, presence);

  const Cancellation reading;
  const CancelLink to_stop(stop, reading);
  const CancelLink to_drain(engine.draining, reading);
  const CancelLink to_revocation(presence->ended(), reading);
  LineReader reader(in, engine.hosts.settings()->max_body_bytes, reading.call());
  while (take_line(reader, stream, writer)) {
  }

  stream.hang_up();
  stream.wait_until_idle(CallScope(engine.hosts.settings()->drain_timeout));
}

}  // namespace tenon::gateway
