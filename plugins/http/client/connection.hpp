#pragma once

#include <memory>
#include <tenon/task.hpp>
#include <vector>

#include "client/stream.hpp"

namespace tenon::http::client {

/// A Connection is a stream to a server, with a buffer of the bytes that were read from it and not yet used.
class Connection {
 public:
  enum class ReadResult { bytes, nothing_yet, end };

  explicit Connection(std::unique_ptr<Stream> stream) : stream_(std::move(stream)) {}

  Stream& stream() { return *stream_; }

  /// Valid until the next receive().
  std::string_view unused() const { return {buffer_.data() + begin_, end_ - begin_}; }
  void use(size_t count) { begin_ += count; }

  /// Adds to unused() without waiting. Whoever leaves bytes unused must bound them.
  ReadResult receive() {
    if (buffer_.empty())
      buffer_.resize(first_size);  // only now, since thousands of slow calls may wait for a first byte
    const size_t kept = end_ - begin_;
    const bool was_filled = end_ == buffer_.size();
    if (begin_ > 0) std::copy_n(buffer_.data() + begin_, kept, buffer_.data());
    begin_ = 0;
    end_ = kept;
    if (was_filled && (kept == buffer_.size() || buffer_.size() < bulk_size)) buffer_.resize(buffer_.size() * 4);

    const std::optional<size_t> count = stream_->try_read(std::span(buffer_).subspan(end_));
    if (!count) return ReadResult::nothing_yet;
    end_ += *count;
    return *count == 0 ? ReadResult::end : ReadResult::bytes;
  }

  /// Waits for more bytes. False at the end of the stream.
  bool receive(Call call) {
    call.check();
    tasks::yield_if_due();
    // A read that left room has emptied the socket, so another would most likely find nothing.
    if ((buffer_.empty() || end_ < buffer_.size()) && !stream_->buffers_input()) stream_->wait(Ready::to_read, call);
    for (;;) {
      if (const ReadResult result = receive(); result != ReadResult::nothing_yet) return result == ReadResult::bytes;
      stream_->wait(Ready::to_read, call);
    }
  }

  /// Whether an idle connection is still open. Between requests, any input means that the server has given it up.
  bool is_reusable() {
    try {
      return unused().empty() && receive() == ReadResult::nothing_yet;
    } catch (const Error&) {
      return false;
    }
  }

 private:
  static constexpr size_t first_size = 1024;
  static constexpr size_t bulk_size = size_t{64} * 1024;

  std::unique_ptr<Stream> stream_;
  std::vector<char> buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace tenon::http::client
