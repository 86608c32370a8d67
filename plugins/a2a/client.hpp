#pragma once

#include <atomic>
#include <functional>
#include <tenon/sdk/cookie_jar.hpp>
#include <tenon/services/http_client.hpp>

#include "route.hpp"

namespace tenon::a2a {

/// A Client sends HTTP requests to one agent, and strips the JSON-RPC or HTTP+JSON envelope from the answers.
class Client {
 public:
  /// Takes a task, a message or an update, and returns whether more are wanted.
  using PayloadHandler = std::function<bool(json::View)>;

  Client(HttpClient http, Endpoint endpoint);

  Endpoint endpoint() const { return endpoint_; }

  /// An error of A2A's own is thrown as Status::remote, with the error object as its detail.
  void exchange(const Request& request, const PayloadHandler& handler, Call call) const;

  /// The JSON at `url`.
  std::string fetch(const Url& url, Call call) const;

 private:
  void exchange_as(std::string_view media_type, const Request& request, const PayloadHandler& handler, Call call) const;
  /// `start` is what has been read of the body.
  std::string read_json(HttpResponse& response, std::string_view start, Call call) const;

  HttpClient http_;
  Endpoint endpoint_;
  mutable sdk::CookieJar cookies_;
  mutable std::atomic<bool> needs_plain_json_;
};

/// Whether the failure proves that the request reached no agent: its address, method or version is unknown there.
bool is_misdirected(const Error& error);

/// Whether the agent turned the request down for asking for a stream.
bool refuses_streaming(const Error& error);

bool is_unknown_task(const Error& error);

/// Whether the agent knew the protocol, and rejected the request as invalid.
bool is_invalid_request(const Error& error);

}  // namespace tenon::a2a
