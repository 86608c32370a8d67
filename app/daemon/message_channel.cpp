#include "daemon/message_channel.hpp"

namespace tenon::daemon {
namespace {

template <class Enum>
Enum enum_from(json::View number) {
  return static_cast<Enum>(number.integer().value_or(0));
}

}  // namespace

bool MessageChannel::send(const json::Object& message, Call call) {
  const MutexLock lock(sending_);
  return send_locked(message, call);
}

void MessageChannel::try_send(const json::Object& message) noexcept {
  constexpr Millis timeout(50);
  try {
    if (!sending_.try_lock_for(timeout)) return;
    const MutexLock lock(sending_, std::adopt_lock);
    if (socket_.has_room()) send_locked(message, CallScope(timeout));
  } catch (const std::exception&) {
    // The reader finds out.
  }
}

bool MessageChannel::send_locked(const json::Object& message, Call call) {
  const std::string frame = (std::to_string(message.raw().size()) + '\n').append(message.raw());
  std::string_view unsent = frame;
  try {
    return socket_.send(unsent, call);
  } catch (const Error&) {
    if (unsent.size() < frame.size()) socket_.hang_up();  // the next message would be taken for the rest of this one
    throw;
  }
}

std::optional<std::string> MessageChannel::receive(Call call) {
  constexpr size_t most_digits = 12;
  size_t digits = 0;
  while ((digits = unread_.find('\n')) == std::string::npos) {
    if (unread_.size() > most_digits || !socket_.receive(unread_, call)) return std::nullopt;
  }
  const std::optional<int64_t> length = json::View(std::string_view(unread_).substr(0, digits)).integer();
  if (!length || *length < 0) return std::nullopt;
  const size_t end = digits + 1 + static_cast<size_t>(*length);
  while (unread_.size() < end) {
    if (!socket_.receive(unread_, call)) return std::nullopt;
  }
  std::string message = std::exchange(unread_, unread_.substr(end));
  message.erase(end).erase(0, digits + 1);
  return message;
}

json::Object encode_error(const Error& error) {
  return json::Object()
      .add("status", static_cast<int>(error.status))
      .add("stage", static_cast<int>(error.stage))
      .add("message", error.message)
      .add("hint", error.hint)
      .add("detail", error.detail)
      .add("http_status", error.http_status)
      .add("not_run", error.not_run);
}

Error decode_error(json::View object) {
  Error error(enum_from<Status>(object["status"]), object["message"].text(), object["hint"].text());
  error.not_run = object["not_run"].flag();
  return std::move(error)
      .at(enum_from<Stage>(object["stage"]))
      .with_detail(object["detail"].text(), enum_from<int>(object["http_status"]));
}

json::Object encode_log(const LogEntry& entry) {
  return json::Object()
      .add("time", entry.time)
      .add("server", entry.server)
      .add("origin", static_cast<int>(entry.origin))
      .add("level", static_cast<int>(entry.level))
      .add("text", entry.text);
}

LogEntry decode_log(json::View object) {
  return {object["time"].text(), object["server"].text(), enum_from<LogEntry::Origin>(object["origin"]),
          enum_from<LogLevel>(object["level"]), object["text"].text()};
}

}  // namespace tenon::daemon
