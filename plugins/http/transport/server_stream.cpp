#include "server_stream.hpp"

#include <tenon/sdk/event_stream.hpp>
#include <tenon/sdk/http_response.hpp>

#include "reconnection.hpp"

namespace tenon::http {

ServerStream::ServerStream(const McpRemote& remote, McpSession session, Receiver receiver, Call lifetime)
    : remote_(remote),
      session_(std::move(session)),
      receiver_(receiver),
      listening_(lifetime),
      head_start_(Millis(300)),
      thread_(&ServerStream::keep_listening, this) {}

ServerStream::~ServerStream() {
  listening_.cancel();
  thread_.join();
}

void ServerStream::give_head_start(Call call) {
  if (head_start_.expired()) return;
  try {
    CallScope(call, head_start_.call().remaining()).call().wait(mutex_, changed_, [&] { return answered_; });
  } catch (const Error&) {
    // The request goes ahead, and sees for itself whether its call is over.
  }
}

void ServerStream::end_head_start() {
  const std::lock_guard lock(mutex_);
  answered_ = true;
  changed_.notify_all();
}

void ServerStream::keep_listening() noexcept {
  try {
    Reconnection reconnection(std::chrono::seconds(1));
    while (listen_once()) {
      // Events are no sign of health here: a server that closes at once may well send one first.
      reconnection.ended(false);
      reconnection.wait(cursor_.retry, listening_);
    }
  } catch (const std::exception& error) {
    if (!listening_.call().cancelled()) remote_.endpoint.log(LogLevel::info, error.what());
  }
}

/// Returns whether it is worth another try.
bool ServerStream::listen_once() {
  std::optional<sdk::EventStream> events;
  try {
    HttpResponse response = remote_.send("GET", stream_headers(session_, cursor_.last_event_id), listening_);
    end_head_start();
    if (!response.ok() || !response.has_type(sdk::event_stream_type)) {
      remote_.endpoint.log(LogLevel::debug, "no GET stream: HTTP " + std::to_string(response.status()));
      sdk::skip_rest(response, listening_);
      // A server that can't replay from an id may still offer a new stream.
      return is_passing_refusal(response.status()) || !std::exchange(cursor_.last_event_id, {}).empty();
    }
    events.emplace(std::move(response), remote_.endpoint, cursor_);
    while (const std::optional<sdk::SseEvent> event = events->next(listening_)) {
      if (sdk::carries_message(*event)) receiver_.deliver(event->data);
    }
  } catch (const Error& error) {
    end_head_start();
    if (listening_.call().cancelled()) return false;
    const bool too_large = error.status == Status::too_large;
    remote_.endpoint.log(too_large ? LogLevel::warning : LogLevel::info, "the GET stream failed: " + error.message);
    if (too_large || error.status == Status::invalid) {
      cursor_.last_event_id.clear();  // resuming would meet the same fault
      return true;
    }
    if (error.status == Status::auth_required) return false;
  }
  if (events) cursor_ = events->cursor();
  return true;
}

}  // namespace tenon::http
