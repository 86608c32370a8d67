// Lines of text over a file descriptor, which stays the caller's.
#pragma once

#include <optional>
#include <string>
#include <tenon/mutex.hpp>

#include "gateway/sessions/channel.hpp"
#include "os/handle.hpp"

namespace tenon::gateway {

class LineReader {
 public:
  LineReader(int descriptor, size_t longest, Call stop) : stream_(descriptor, stop), longest_(longest) {}

  /// Nothing at the end of input, or once stopped. Skips a line that is too long, and throws Status::too_large.
  std::optional<std::string> next();

 private:
  bool read_more();

  const os::CancellableStream stream_;
  const size_t longest_;
  std::string unread_;
  size_t position_ = 0;
  bool at_end_ = false;
};

/// For many threads at once.
class LineWriter : public Channel {
 public:
  LineWriter(int descriptor, Call stop) : stream_(descriptor, stop) {}

  bool send(std::string_view message) noexcept override;

 private:
  const os::CancellableStream stream_;
  Mutex mutex_;
  bool is_broken_ TENON_GUARDED_BY(mutex_) = false;
};

}  // namespace tenon::gateway
