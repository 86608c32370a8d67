#pragma once

#include <tenon/services/http_server.h>

#include "server/admissions.hpp"
#include "server/buffered_stream.hpp"
#include "server/request_parser.hpp"
#include "server/settings.hpp"

namespace tenon::http::server {

inline Error too_many_connections() {
  return request_error(503, "the server has too many connections", Status::unavailable);
}

/// An Exchange reads one request, runs the handler, and writes the response.
class Exchange {
 public:
  /// `call` is the handler's. Once `stopping` is set, a response tells the client that it is the last.
  Exchange(BufferedStream& stream, const Settings& settings, CallScope& call, const std::atomic<bool>& stopping,
           Admissions::Entry& admission)
      : stream_(stream),
        settings_(settings),
        call_(call),
        stopping_(stopping),
        admission_(admission),
        parser_(settings.max_body_bytes) {}

  /// False if the request was refused, which answers it.
  [[gnu::noinline]] bool read_head();

  /// Runs the handler and completes the response. Says whether the connection can take another request.
  bool run(const tenon_http_handler& handler, std::string_view peer);

  /// Answers with the error's HTTP status and message, as the connection's last response.
  void refuse(const Error& error);

  // The service's slots.
  std::string_view read_body(Call call);
  void respond(int status, std::span<const tenon_pair> headers, std::string_view body, Call call);
  void begin_stream(int status, std::span<const tenon_pair> headers, Call call);
  void write(std::string_view bytes, Call call);
  void vouch();

 private:
  enum class State { unanswered, streaming, answered, broken };

  [[gnu::noinline]] void handle_on_thread(const tenon_http_handler& handler, const tenon_http_incoming& request);
  [[gnu::noinline]] bool complete_response();
  void receive(Call limit);
  void receive_body(Call call);
  bool body_has_arrived();
  std::string make_head(int status, std::span<const tenon_pair> headers, std::optional<size_t> length);
  void send(std::string_view bytes, Call call);

  BufferedStream& stream_;
  const Settings& settings_;
  CallScope& call_;
  const std::atomic<bool>& stopping_;
  Admissions::Entry& admission_;
  RequestParser parser_;
  State state_ = State::unanswered;
  std::unique_ptr<Error> request_fault_;
  bool handler_failed_ = false;
  bool keep_alive_ = false;
  bool sends_body_ = false;
  bool chunked_ = false;
};

}  // namespace tenon::http::server
