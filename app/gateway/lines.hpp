// Lines of text over a file descriptor, which stays the caller's.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "gateway/channel.hpp"

namespace tenon::gateway {

/// Waits for a descriptor until a call is cancelled.
class Readiness {
 public:
  /// `stop` must outlive this.
  explicit Readiness(Call stop);
  ~Readiness();
  Readiness(const Readiness&) = delete;
  Readiness& operator=(const Readiness&) = delete;

  /// False once it is stopped. A descriptor that has failed counts as ready.
  bool to_read(int descriptor) const;
  /// False if it is stopped and would block.
  bool to_write(int descriptor) const;

 private:
  struct Wake {
    int descriptor;
    void operator()() const;
  };

  bool wait(int descriptor, short events) const;

  Call stop_;
  std::array<int, 2> pipe_{};
  std::optional<OnCancel<Wake>> wake_;
};

class LineReader {
 public:
  LineReader(int descriptor, size_t longest, Call stop)
      : descriptor_(descriptor), longest_(longest), readiness_(stop) {}

  /// Nothing at the end of input, or once stopped. Skips a line that is too long, and throws Status::too_large.
  std::optional<std::string> next();

 private:
  bool read_more();

  const int descriptor_;
  const size_t longest_;
  Readiness readiness_;
  std::string unread_;
  size_t position_ = 0;
  bool at_end_ = false;
};

/// For many threads at once.
class LineWriter : public Channel {
 public:
  LineWriter(int descriptor, Call stop) : descriptor_(descriptor), readiness_(stop) {}

  bool send(std::string_view message) noexcept override;

 private:
  const int descriptor_;
  Readiness readiness_;
  std::mutex mutex_;
  bool is_broken_ = false;
};

}  // namespace tenon::gateway
