#pragma once

#include <zlib.h>

#include <array>
#include <new>
#include <string_view>
#include <tenon/error.hpp>

namespace tenon::http::client {

/// An Inflater decompresses gzip or zlib data as it arrives, a bounded piece at a time.
class Inflater {
 public:
  Inflater() {
    constexpr int either_header = 32;
    if (inflateInit2(&zlib_, MAX_WBITS + either_header) != Z_OK) throw std::bad_alloc();
  }
  ~Inflater() { inflateEnd(&zlib_); }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;

  /// Only when next() has nothing more. `input` is borrowed until that is so again.
  void feed(std::string_view input) {
    zlib_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
    zlib_.avail_in = static_cast<uInt>(input.size());
  }

  /// Valid until the next call. Empty when it needs more input.
  std::string_view next() {
    zlib_.next_out = reinterpret_cast<Bytef*>(output_.data());
    zlib_.avail_out = static_cast<uInt>(output_.size());
    while (zlib_.avail_out == output_.size() && (inside_member_ || zlib_.avail_in > 0)) {
      const int result = inflate(&zlib_, Z_SYNC_FLUSH);
      if (result == Z_BUF_ERROR) break;
      if (result != Z_OK && result != Z_STREAM_END) {
        throw Error(Status::protocol,
                    std::string("the compressed response is damaged: ") + (zlib_.msg ? zlib_.msg : zError(result)));
      }
      inside_member_ = result == Z_OK;
      if (!inside_member_) inflateReset(&zlib_);  // another may follow
    }
    return {output_.data(), output_.size() - zlib_.avail_out};
  }

  /// Whether the input may end here.
  bool complete() const { return !inside_member_; }

 private:
  z_stream zlib_{};
  bool inside_member_ = false;
  std::array<char, size_t{64} * 1024> output_;
};

}  // namespace tenon::http::client
