#include "reply_reader.hpp"

#include <tenon/sdk/http_response.hpp>

#include "reconnection.hpp"

namespace tenon::http {
namespace {

constexpr int max_fruitless_resumptions = 4;

Error outcome_unknown(const std::string& cause) {
  return {Status::unavailable, "disconnected, outcome unknown: " + cause,
          "The server may have acted on the request. Check before you send it again."};
}

/// Whether the connection failed, rather than the call ending or the server breaking a limit.
bool is_cut_connection(const Error& error) {
  return error.status == Status::unavailable || error.status == Status::protocol;
}

/// The first bytes of a body after any blanks and byte order mark. Empty if it has none.
std::string_view first_content(HttpResponse& response, Call call) {
  for (std::string_view bytes = response.read(call); !bytes.empty(); bytes = response.read(call)) {
    const size_t start = bytes.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
    if (start != std::string_view::npos) return bytes.substr(start);
    call.check();
  }
  return {};
}

template <class Read>
std::string_view read_or_disconnect(Read read) {
  try {
    return read();
  } catch (const Error& error) {
    if (is_cut_connection(error)) throw outcome_unknown(error.message);
    throw;
  }
}

}  // namespace

void ReplyReader::read(HttpResponse response, const std::optional<McpSession>& session, Receiver reply, Call call) {
  // Servers mislabel both kinds of body, and the first byte tells them apart.
  const std::string_view start = read_or_disconnect([&] { return first_content(response, call); });
  if (start.starts_with('{') || start.starts_with('[')) return read_json(response, start, reply, call);
  const bool starts_as_events = start.starts_with(':') || start.starts_with("data:") || start.starts_with("event:") ||
                                start.starts_with("id:") || start.starts_with("retry:");
  if (!starts_as_events && !response.has_type(sdk::event_stream_type)) {
    if (start.empty())
      throw outcome_unknown("the server answered HTTP " + std::to_string(response.status()) + " with no body");
    throw sdk::unexpected_body(response, "an MCP message", call, start);
  }

  std::optional<std::string> cut = "the stream ended before the answer";
  sdk::SseCursor cursor;
  if (!start.empty()) {
    sdk::EventStream events(std::move(response), remote_.endpoint, {}, start);
    cut = read_events(events, reply, call);
    cursor = events.cursor();
  }
  if (!cut) return;
  if (!session) throw outcome_unknown(*cut);
  resume(*session, std::move(cursor), std::move(*cut), reply, call);
}

void ReplyReader::read_json(HttpResponse& response, std::string_view start, Receiver reply, Call call) const {
  std::string body;
  for (std::string_view bytes = start; !bytes.empty();
       bytes = read_or_disconnect([&] { return response.read(call); })) {
    if (body.size() + bytes.size() > remote_.endpoint.max_message_bytes()) throw remote_.endpoint.message_too_large();
    body += bytes;
  }
  if (reply.deliver(body)) return;
  throw Error(Status::protocol, "the server's JSON is no answer to the request: " + sdk::one_line(body),
              "Check that the `url` is that of an MCP server.");
}

/// Returns why the stream gave no answer, or nothing if it did.
std::optional<std::string> ReplyReader::read_events(sdk::EventStream& events, Receiver reply, Call call) {
  try {
    while (const std::optional<sdk::SseEvent> event = events.next(call)) {
      if (!sdk::carries_message(*event) || !reply.deliver(event->data)) continue;
      if (!events.ended()) await_end(events.response(), call);
      return std::nullopt;
    }
    return "the stream ended before the answer";
  } catch (const Error& error) {
    if (!is_cut_connection(error)) throw;
    return error.message;
  }
}

void ReplyReader::resume(const McpSession& session, sdk::SseCursor cursor, std::string cause, Receiver reply,
                         Call call) {
  Reconnection reconnection(Millis(200));
  while (!cursor.last_event_id.empty() && reconnection.attempts() < max_fruitless_resumptions) {
    reconnection.wait(cursor.retry, call);
    std::optional<HttpResponse> response;
    try {
      response = remote_.send("GET", stream_headers(session, cursor.last_event_id), call);
    } catch (const Error& error) {
      call.check();  // a new error, since this one's not_run is about the GET
      cause = "the stream was cut, and resuming it failed: " + error.message;
      if (is_cut_connection(error)) continue;
      break;
    }
    if (!response->ok() || !response->has_type(sdk::event_stream_type)) {
      cause = "the stream was cut, and the server met its resumption with HTTP " + std::to_string(response->status());
      if (is_passing_refusal(response->status())) continue;
      break;
    }
    sdk::EventStream events(std::move(*response), remote_.endpoint, cursor);
    std::optional<std::string> cut = read_events(events, reply, call);
    if (!cut) return;
    cause = std::move(*cut);
    reconnection.ended(events.cursor().last_event_id != cursor.last_event_id);
    cursor = events.cursor();
  }
  throw outcome_unknown(cause);
}

// The end usually follows the answer at once, and frees the connection. A server that keeps its
// streams open would make every call wait, so it is given the chance only now and then.
void ReplyReader::await_end(HttpResponse& response, Call call) {
  const unsigned misses = streams_left_open_++;
  if ((misses < 3 || misses % 32 == 0) && sdk::skip_rest(response, call)) streams_left_open_ = 0;
}

}  // namespace tenon::http
