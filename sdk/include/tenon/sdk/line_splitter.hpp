#pragma once

#include <string>
#include <string_view>

namespace tenon::sdk {

/// A LineSplitter cuts a byte stream into lines, in linear time. Newline-delimited transports need no other framing.
class LineSplitter {
 public:
  explicit LineSplitter(size_t max_line_bytes) : max_line_bytes_(max_line_bytes) {}

  /// Calls `take(std::string_view)` for each line that `bytes` completes, without its LF or CRLF.
  /// Returns false as soon as a line is past the limit.
  template <class Take>
  [[nodiscard]] bool feed(std::string_view bytes, Take&& take) {
    for (;;) {
      const size_t end = bytes.find('\n');
      std::string_view line = bytes.substr(0, end);
      if (size_with(line) > max_line_bytes_) return false;
      if (end == std::string_view::npos) break;
      std::string joined;  // takes the buffer, so that one long line doesn't keep its memory
      if (!partial_.empty()) {
        joined.swap(partial_.append(line));  // in this order, so that a lack of memory loses nothing
        line = joined;
      }
      if (line.ends_with('\r')) line.remove_suffix(1);
      take(line);
      bytes.remove_prefix(end + 1);
    }
    partial_.append(bytes);
    return true;
  }

  /// What has come since the last line break.
  std::string_view partial() const { return partial_; }

 private:
  /// The size of the current line once `more` is added. A last CR may belong to the line break.
  size_t size_with(std::string_view more) const {
    const bool ends_in_cr = (more.empty() ? partial() : more).ends_with('\r');
    return partial_.size() + more.size() - (ends_in_cr ? 1 : 0);
  }

  size_t max_line_bytes_;
  std::string partial_;
};

}  // namespace tenon::sdk
