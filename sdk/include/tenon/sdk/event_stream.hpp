#pragma once

#include <optional>
#include <tenon/json.hpp>
#include <tenon/sdk/oversized_message.hpp>
#include <tenon/sdk/sse.hpp>
#include <tenon/services/http_client.hpp>
#include <tenon/task.hpp>

namespace tenon::sdk {

inline constexpr std::string_view event_stream_type = "text/event-stream";

/// Whether the event is meant as a JSON-RPC message, unlike a heartbeat or one that only sets an id.
/// An answer counts under any type, since servers also call it "response" or "error".
inline bool carries_message(const SseEvent& event) {
  const json::View data(event.data);
  if (event.type == "message") return data.exists();
  return data["jsonrpc"] && data["id"] && (data["result"] || data["error"]);
}

/// The first bytes of a body after any blanks and byte order mark. Empty if it has none.
inline std::string_view first_content(HttpResponse& response, Call call) {
  for (std::string_view bytes = response.read(call); !bytes.empty(); bytes = response.read(call)) {
    const size_t start = bytes.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
    if (start != std::string_view::npos) return bytes.substr(start);
    call.check();
  }
  return {};
}

/// Whether the body holds events, by its first_content() where that shows it, and else by its Content-Type.
inline bool is_event_stream(const HttpResponse& response, std::string_view start) {
  if (start.starts_with('{') || start.starts_with('[')) return false;
  return start.starts_with(':') || start.starts_with("data:") || start.starts_with("event:") ||
         start.starts_with("id:") || start.starts_with("retry:") || response.has_type(event_stream_type);
}

/// An EventStream reads the server-sent events in a response's body, each as soon as it has arrived.
class EventStream {
 public:
  /// `unread` is what the last read of `response` gave, if that is to be parsed too.
  EventStream(HttpResponse response, Endpoint endpoint, SseCursor cursor = {}, std::string_view unread = {})
      : response_(std::move(response)),
        endpoint_(endpoint),
        parser_(endpoint.max_message_bytes(), std::move(cursor)),
        unread_(unread) {}

  /// Nothing at the stream's proper end. Throws as HttpResponse::read does, or Endpoint::message_too_large.
  std::optional<SseEvent> next(Call call) {
    tasks::yield_if_due();  // one read may hold thousands of events
    while (!ended_) {
      if (std::optional<SseEvent> event = parse()) return event;
      call.check();  // or a flood of comments would outlast any deadline
      unread_ = response_.read(call);
      ended_ = unread_.empty();
    }
    // Some servers leave out the last blank line. Data that is valid JSON shows that nothing else is missing.
    std::optional<SseEvent> last = parser_.take_unfinished();
    if (last && !json::is_valid(last->data)) last.reset();
    return last;
  }

  /// Delivers each message to `receiver` until the stream's proper end. Unlike next(), it goes on after one that is
  /// too long, as OversizedMessage does.
  void deliver_all(Receiver receiver, Call call) {
    parser_.lift_limit();
    for (; !ended_; ended_ = unread_.empty()) {
      while (!unread_.empty()) deliver_next(receiver, call);
      call.check();
      unread_ = response_.read(call);
    }
    if (const std::optional<SseEvent> last = next(call); last && carries_message(*last)) receiver.deliver(last->data);
  }

  const SseCursor& cursor() const { return parser_.cursor(); }
  HttpResponse& response() { return response_; }
  bool ended() const { return ended_; }

 private:
  /// Parses until an event ends, or what has been read runs out within one that is not too long so far.
  void deliver_next(Receiver receiver, Call call) {
    tasks::yield_if_due();
    std::optional<SseEvent> event = parser_.next(unread_);
    if (event && carries_message(*event)) receiver.deliver(event->data);
    const std::string start = parser_.take_data_past(endpoint_.max_message_bytes());
    if (start.empty()) return;

    OversizedMessage skipped(endpoint_, receiver);
    for (skipped.feed(start); !event; skipped.feed(event ? event->data : parser_.take_data_past(0))) {
      unread_ = response_.read(call);
      if (unread_.empty()) throw endpoint_.message_too_large();
      event = parser_.next(unread_);
    }
    skipped.finish();
  }

  std::optional<SseEvent> parse() {
    try {
      return parser_.next(unread_);
    } catch (const Error& error) {
      if (error.status == Status::too_large) throw endpoint_.message_too_large();
      throw;
    }
  }

  HttpResponse response_;
  Endpoint endpoint_;
  SseParser parser_;
  std::string_view unread_;
  bool ended_ = false;
};

}  // namespace tenon::sdk
