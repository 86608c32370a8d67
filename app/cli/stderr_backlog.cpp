#include "cli/stderr_backlog.hpp"

#include <fmt/core.h>

#include <system_error>
#include <thread>
#include <utility>

#include "os/console.hpp"

namespace tenon::cli {

StderrBacklog& StderrBacklog::instance() {
  static StderrBacklog& only = *new StderrBacklog;
  return only;
}

void StderrBacklog::write(std::string_view text) {
  constexpr size_t max_waiting_bytes = size_t{1} << 20U;
  const MutexLock lock(mutex_);
  if (!is_draining_ && waiting_.empty()) text.remove_prefix(os::write_without_waiting(os::Stream::err, text));
  if (text.empty()) return;
  if (waiting_.size() < max_waiting_bytes) {
    waiting_ += text;
  } else {
    ++dropped_messages_;
  }
  if (is_draining_) return;
  try {
    std::thread([this] { drain(); }).detach();
    is_draining_ = true;
  } catch (const std::system_error&) {
    // The next message tries again.
  }
}

void StderrBacklog::flush(Call call) {
  try_wait_until(call, mutex_, drained_, [&]() TENON_REQUIRES(mutex_) { return !is_draining_; });
}

void StderrBacklog::drain() {
  UniqueLock lock(mutex_);
  while (!waiting_.empty()) {
    std::string text = std::exchange(waiting_, {});
    if (const size_t dropped = std::exchange(dropped_messages_, 0); dropped > 0)
      text += fmt::format("warning: {} messages were dropped, because nothing read stderr\n", dropped);
    lock.unlock();
    os::write_to(os::Stream::err, text);
    lock.lock();
  }
  is_draining_ = false;
  drained_.notify_all();
}

}  // namespace tenon::cli
