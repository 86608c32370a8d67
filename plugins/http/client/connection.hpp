#pragma once

#include <memory>
#include <vector>

#include "client/stream.hpp"

namespace tenon::http::client {

/// A stream, with the bytes that were read from it and not yet used.
class Connection {
 public:
  enum class Arrival { bytes, nothing_yet, end };

  explicit Connection(std::unique_ptr<Stream> stream) : stream_(std::move(stream)), buffer_(first_size) {}

  Stream& stream() { return *stream_; }

  /// Valid until the next receive().
  std::string_view unused() const { return {buffer_.data() + begin_, end_ - begin_}; }
  void use(size_t count) { begin_ += count; }

  /// Adds to unused() without waiting. Whoever leaves bytes unused must bound them.
  Arrival receive() {
    const size_t kept = end_ - begin_;
    const bool was_filled = end_ == buffer_.size();
    if (begin_ > 0) std::copy_n(buffer_.data() + begin_, kept, buffer_.data());
    begin_ = 0;
    end_ = kept;
    if (was_filled && (kept == buffer_.size() || buffer_.size() < bulk_size)) buffer_.resize(buffer_.size() * 2);

    const std::optional<size_t> count = stream_->try_read(std::span(buffer_).subspan(end_));
    if (!count) return Arrival::nothing_yet;
    end_ += *count;
    return *count == 0 ? Arrival::end : Arrival::bytes;
  }

  /// Waits for more bytes. False at the end of the stream.
  bool receive(Call call) {
    call.check();
    for (;;) {
      if (const Arrival arrival = receive(); arrival != Arrival::nothing_yet) return arrival == Arrival::bytes;
      stream_->wait(Ready::to_read, call);
    }
  }

  /// Between requests, any sign from the server means that it has given the connection up.
  bool is_quiet() {
    try {
      return unused().empty() && receive() == Arrival::nothing_yet;
    } catch (const Error&) {
      return false;
    }
  }

 private:
  static constexpr size_t first_size = size_t{16} * 1024;
  static constexpr size_t bulk_size = size_t{128} * 1024;

  std::unique_ptr<Stream> stream_;
  std::vector<char> buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace tenon::http::client
