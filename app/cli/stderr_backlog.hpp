#pragma once

#include <string>
#include <string_view>
#include <tenon/call.hpp>

namespace tenon::cli {

/// A StderrBacklog writes to stderr without ever waiting for the reader. It keeps what the reader is not ready for, up
/// to a limit, and passes that on from a thread. It is thread-safe.
class StderrBacklog {
 public:
  /// The process's one backlog. It is never destroyed, since its thread may be stuck in a write.
  static StderrBacklog& instance();

  void write(std::string_view text);

  /// Waits until all is written, or `call` ends.
  void flush(Call call);

 private:
  StderrBacklog() = default;
  void drain();

  Mutex mutex_;
  Condition drained_;
  std::string waiting_ TENON_GUARDED_BY(mutex_);
  size_t dropped_messages_ TENON_GUARDED_BY(mutex_) = 0;
  bool is_draining_ TENON_GUARDED_BY(mutex_) = false;
};

}  // namespace tenon::cli
