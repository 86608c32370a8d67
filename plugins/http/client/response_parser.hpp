#pragma once

#include <memory>
#include <string_view>
#include <tenon/bridge.hpp>

namespace tenon::http::client {

/// A ResponseHead is the status and the headers of a response.
struct ResponseHead {
  int status = 0;
  Pairs headers;

  /// The first header of that name, or an empty text.
  std::string_view header(std::string_view name) const;
};

/// A ResponseParser parses one HTTP/1.1 response from bytes as they arrive, skipping any 1xx before it other than 101.
class ResponseParser {
 public:
  /// For all heads of the response together.
  static constexpr size_t max_head_bytes = size_t{256} * 1024;

  struct Step {
    size_t used = 0;        ///< 0 when more input is needed. Offer the unused bytes again.
    std::string_view body;  ///< Part of the input.
  };

  /// `head_only` is for the answer to HEAD or CONNECT.
  explicit ResponseParser(bool head_only);
  ~ResponseParser();

  /// Throws Status::protocol or Status::too_large.
  Step put(std::string_view input);

  /// Tells it that the input has ended. False if that cuts the response short.
  bool put_end();

  bool started() const;
  bool has_head() const;
  bool done() const;
  /// Whether the connection may carry another request once done().
  bool keep_alive() const;
  ResponseHead& head();

 private:
  class Beast;

  bool head_only_;
  size_t head_bytes_ = 0;
  std::unique_ptr<Beast> beast_;
};

}  // namespace tenon::http::client
