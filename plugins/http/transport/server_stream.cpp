#include "server_stream.hpp"

#include <tenon/sdk/event_stream.hpp>
#include <tenon/sdk/http_response.hpp>

#include "reconnect_backoff.hpp"

namespace tenon::http {

ServerStream::ServerStream(const McpRemote& remote, std::function<McpSession()> session, Receiver receiver,
                           Call lifetime)
    : remote_(remote),
      session_(std::move(session)),
      receiver_(receiver),
      listening_(lifetime),
      opening_wait_(Millis(300)),
      listener_([this] { keep_listening(); }) {}

ServerStream::~ServerStream() {
  listening_.cancel();
  listener_.join();
}

void ServerStream::wait_briefly_for_open(Call call) {
  if (opening_wait_.expired()) return;
  // The request goes ahead either way, and sees for itself whether its call is over.
  try_wait_until(CallScope(call, opening_wait_.call().remaining()), mutex_, changed_,
                 [&]() TENON_REQUIRES(mutex_) { return answered_; });
}

bool ServerStream::is_open() {
  const MutexLock lock(mutex_);
  return answered_ && failed_attempts_ == 0;
}

bool ServerStream::await_answer(Receiver reply, Call call) {
  constexpr int max_failed_attempts = 3;
  for (std::optional<uint64_t> seen;; call.check()) {
    bool is_hopeless = false;
    wait_until(call, mutex_, changed_, [&]() TENON_REQUIRES(mutex_) {
      is_hopeless = has_given_up_ || failed_attempts_ >= max_failed_attempts;
      return std::exchange(seen, messages_) != messages_ || is_hopeless;
    });
    // The host has paired answers with their requests, and an empty message asks it whether this one has its own.
    if (reply.deliver({})) return true;
    if (is_hopeless) return false;
  }
}

template <class Change>
void ServerStream::update_and_notify(Change change) {
  const MutexLock lock(mutex_);
  change();
  changed_.notify_all();
}

void ServerStream::note_attempt(bool opened) {
  update_and_notify([&]() TENON_REQUIRES(&ServerStream::mutex_) {
    answered_ = true;
    failed_attempts_ = opened ? 0 : failed_attempts_ + 1;
  });
}

void ServerStream::keep_listening() noexcept {
  try {
    ReconnectBackoff backoff(std::chrono::seconds(1));
    while (listen_once()) {
      // Events are no sign of health here: a server that closes at once may well send one first.
      backoff.ended(false);
      backoff.wait(cursor_.retry, listening_);
    }
  } catch (const std::exception& error) {
    if (!listening_.call().cancelled()) remote_.endpoint.log(LogLevel::info, error.what());
  }
  update_and_notify([&]() TENON_REQUIRES(&ServerStream::mutex_) { has_given_up_ = true; });
}

/// Returns whether there was any event.
bool ServerStream::relay(sdk::EventStream& events) {
  bool had_events = false;
  for (;;) {
    const std::optional<sdk::SseEvent> event = events.next(listening_);
    if (!event) break;
    had_events = true;
    if (!sdk::carries_message(*event)) continue;
    receiver_.deliver(event->data);
    open_posts_.release(json::View(event->data));
    update_and_notify([&]() TENON_REQUIRES(&ServerStream::mutex_) { ++messages_; });
  }
  return had_events;
}

/// Returns whether it is worth another try.
bool ServerStream::listen_once() {
  std::optional<sdk::EventStream> events;
  try {
    HttpResponse response = remote_.send("GET", stream_headers(session_(), cursor_.last_event_id), listening_);
    note_attempt(response.ok());
    if (!response.ok()) {
      remote_.endpoint.log(LogLevel::debug, "no GET stream: HTTP " + std::to_string(response.status()));
      sdk::skip_rest(response, listening_);
      // A server that can't replay from an id may still offer a new stream.
      return is_temporary_status(response.status()) || !std::exchange(cursor_.last_event_id, {}).empty();
    }
    const bool is_labelled = response.has_type(sdk::event_stream_type);
    events.emplace(std::move(response), remote_.endpoint, cursor_);
    if (!relay(*events) && !is_labelled) return !std::exchange(cursor_.last_event_id, {}).empty();
  } catch (const Error& error) {
    if (!events) note_attempt(false);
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
