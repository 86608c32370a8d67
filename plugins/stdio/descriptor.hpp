#pragma once

#include <tenon/call.hpp>
#include <utility>

namespace tenon::stdio {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  /// Takes the result of a system call, and throws if that failed.
  explicit Descriptor(int number);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { close(); }

  /// -1 when closed, which poll passes over.
  int number() const { return number_; }
  bool is_open() const { return number_ >= 0; }
  void close();

  /// Blocks until poll reports one of `events`, or a hang-up. Throws as Call::check does.
  void await(short events, Call call) const;

 private:
  int number_ = -1;
};

/// Passes on the result of a system call, and throws if that failed.
int checked(int result);

}  // namespace tenon::stdio
