#pragma once

#include <memory>
#include <span>
#include <string>
#include <tenon/bridge.hpp>

namespace tenon::http::server {

/// The error for a faulty request, with the HTTP status that answers it.
inline Error request_error(int http_status, std::string cause, Status kind = Status::protocol) {
  return Error(kind, std::move(cause)).with_detail({}, http_status);
}

/// A RequestHead is the request line and the headers of a request. Its texts live as long as the parser.
struct RequestHead {
  std::string_view method;
  std::string_view target;
  std::vector<tenon_pair> headers;
  bool is_http_1_0 = false;
  bool keep_alive = false;
  bool expects_continue = false;
};

/// A RequestParser parses one request from a connection's bytes. Throws a request_error() for anything that two
/// programs might frame differently, and for input past a limit.
class RequestParser {
 public:
  static constexpr size_t max_head_bytes = size_t{64} << 10;

  explicit RequestParser(size_t max_body_bytes);
  ~RequestParser();

  /// These remove what they use from the front of `input`, and say whether their part is complete.
  bool take_head(std::string& input);
  bool take_body(std::string& input);

  const RequestHead& head() const;
  std::string_view body() const;

 private:
  class Beast;

  std::unique_ptr<Beast> beast_;
  std::string head_text_;
  size_t searched_ = 0;  // for the end of the head
};

}  // namespace tenon::http::server
