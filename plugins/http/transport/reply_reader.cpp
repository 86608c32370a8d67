#include "reply_reader.hpp"

#include <charconv>
#include <tenon/sdk/http_response.hpp>

#include "reconnect_backoff.hpp"

namespace tenon::http {
namespace {

constexpr int max_fruitless_resumptions = 4;
constexpr int accepted = 202;
constexpr Millis time_to_answer_after_endpoint = std::chrono::seconds(2);

/// The status tells the host that another transport is worth a try.
Error answered_as_sse(int status) {
  return Error(Status::protocol, "the server answered with an `endpoint` event, so it speaks HTTP+SSE",
               "Set `transport: sse` in the server's entry.")
      .with_detail({}, status);
}

/// Whether the connection failed, rather than the call ending or the server breaking a limit.
bool is_cut_connection(const Error& error) {
  return error.status == Status::unavailable || error.status == Status::protocol;
}

size_t announced_length(const HttpResponse& response) {
  const std::string_view text = response.header("Content-Length");
  size_t length = 0;
  std::from_chars(text.data(), text.data() + text.size(), length);
  return length;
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

Error outcome_unknown(const std::string& cause) {
  return {Status::unavailable, "disconnected, outcome unknown: " + cause,
          "The server may have acted on the request. Check before you send it again."};
}

bool ReplyReader::read(HttpResponse response, const std::optional<McpSession>& session, Receiver reply, Call call) {
  // Servers mislabel both kinds of body, and the first byte tells them apart.
  const std::string_view start = read_or_disconnect([&] { return sdk::first_content(response, call); });
  if (start.starts_with('{') || start.starts_with('[')) return read_json(response, start, reply, call);
  if (start.empty()) return false;
  if (!sdk::is_event_stream(response, start)) {
    if (response.status() == accepted) return false;
    throw sdk::unexpected_body(response, "an MCP message", call, start);
  }

  std::optional<sdk::EventStream> events(std::in_place, std::move(response), remote_.endpoint, sdk::SseCursor(), start);
  std::optional<std::string> cut = read_events(*events, reply, call);
  if (!cut) return true;
  if (!session) throw outcome_unknown(*cut);
  sdk::SseCursor cursor = events->cursor();
  if (events->ended() && cursor.last_event_id.empty()) return false;
  events.reset();  // or the server may take the stream for open, and refuse to resume it
  resume(*session, std::move(cursor), std::move(*cut), reply, call);
  return true;
}

bool ReplyReader::read_json(HttpResponse& response, std::string_view start, Receiver reply, Call call) {
  std::string body;
  body.reserve(std::min(announced_length(response), remote_.endpoint.max_message_bytes()));
  for (std::string_view bytes = start; !bytes.empty();
       bytes = read_or_disconnect([&] { return response.read(call); })) {
    if (body.size() + bytes.size() > remote_.endpoint.max_message_bytes()) throw remote_.endpoint.message_too_large();
    body += bytes;
  }
  const json::View message(body);
  // A receipt may look like an answer, but for its id.
  if (response.status() == accepted && message.is_object() && !message["id"] && !message["error"]) return false;
  if (reply.deliver(body)) {
    has_heard_answer_ = true;
    return true;
  }
  if (response.status() == accepted) return false;
  throw Error(Status::protocol, "the server's JSON is no answer to the request: " + sdk::one_line(body),
              "Check that the `url` is that of an MCP server.");
}

/// Returns why the stream gave no answer, or nothing if it did.
std::optional<std::string> ReplyReader::read_events(sdk::EventStream& events, Receiver reply, Call call) {
  // A server of HTTP+SSE may take any method for a GET. One of both transports answers after the same event.
  std::optional<CallScope> after_endpoint;
  try {
    for (;;) {
      const std::optional<sdk::SseEvent> event = events.next(after_endpoint ? after_endpoint->call() : call);
      if (!event) break;
      if (event->type == "endpoint" && !has_heard_answer_ && !after_endpoint)
        after_endpoint.emplace(call, time_to_answer_after_endpoint);
      if (!sdk::carries_message(*event) || !reply.deliver(event->data)) continue;
      has_heard_answer_ = true;
      if (!events.ended()) await_end(events.response(), call);
      return std::nullopt;
    }
    if (!after_endpoint) return "the stream ended before the answer";
  } catch (const Error& error) {
    if (!is_cut_connection(error) && !(after_endpoint && after_endpoint->expired())) throw;
    if (!after_endpoint) return error.message;
  }
  throw answered_as_sse(events.response().status());
}

void ReplyReader::resume(const McpSession& session, sdk::SseCursor cursor, std::string cause, Receiver reply,
                         Call call) {
  ReconnectBackoff backoff(Millis(200));
  while (!cursor.last_event_id.empty() && backoff.attempts() < max_fruitless_resumptions) {
    backoff.wait(cursor.retry, call);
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
      if (is_temporary_status(response->status())) continue;
      break;
    }
    sdk::EventStream events(std::move(*response), remote_.endpoint, cursor);
    std::optional<std::string> cut = read_events(events, reply, call);
    if (!cut) return;
    cause = std::move(*cut);
    backoff.ended(events.cursor().last_event_id != cursor.last_event_id);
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
