#pragma once

#include <string>
#include <string_view>
#include <tenon/endpoint.hpp>

namespace tenon::stdio {

/// Writes a server's stderr to its log, line by line. The rest of an overlong line is dropped.
class StderrLog {
 public:
  explicit StderrLog(Endpoint endpoint) : endpoint_(endpoint) {}

  void feed(std::string_view bytes) {
    for (;;) {
      const size_t end = bytes.find('\n');
      line_.append(bytes.substr(0, std::min(end, max_line_bytes - line_.size())));
      if (end == std::string_view::npos) return;
      flush();
      bytes.remove_prefix(end + 1);
    }
  }

  /// Logs the line so far, finished or not.
  void flush() {
    if (line_.ends_with('\r')) line_.pop_back();
    if (!line_.empty()) endpoint_.log(LogLevel::child_stderr, line_);
    line_.clear();
  }

 private:
  static constexpr size_t max_line_bytes = size_t{8} * 1024;

  Endpoint endpoint_;
  std::string line_;
};

}  // namespace tenon::stdio
