#pragma once

#include "client/connection.hpp"
#include "client/response_parser.hpp"

namespace tenon::http::client {

/// An Exchange sends one request and reads its response, on a connection that it borrows.
class Exchange {
 public:
  /// `head_only` is for HEAD and CONNECT.
  Exchange(Connection& connection, bool head_only) : connection_(connection), parser_(head_only) {}

  /// Sends the request and waits for the head of the response.
  void start(std::string head, std::string_view body, Call call);

  bool sent_whole_request() const { return sent_; }
  bool response_started() const { return parser_.started(); }
  ResponseHead& head() { return parser_.head(); }

  /// The next bytes of the body, or after a 101 of the raw stream. Empty at the proper end.
  std::string_view read(Call call);

  /// Discards what has arrived of the body. True if that was all, and the connection can carry another request.
  bool finish() noexcept;

 private:
  bool write(std::string_view bytes, Call call);
  bool parse_head();
  bool head_has_arrived();
  std::string_view parse_body();

  Connection& connection_;
  ResponseParser parser_;
  bool sent_ = false;
  bool read_failed_ = false;
};

}  // namespace tenon::http::client
