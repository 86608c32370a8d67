// The http-server service in C++. <tenon/services/http_server.h> has the contract.
#pragma once

#include <tenon/services/http_server.h>

#include <cstddef>
#include <functional>
#include <tenon/bridge.hpp>
#include <tenon/http_syntax.hpp>
#include <tenon/json.hpp>

namespace tenon {

/// One request and its response. Borrowed until the handler returns.
class HttpExchange {
 public:
  HttpExchange(const tenon_http_server* server, const tenon_http_incoming* request)
      : server_(server), request_(request) {}

  std::string_view method() const { return bridge::from_abi(request_->method); }
  std::string_view target() const { return bridge::from_abi(request_->target); }
  std::string_view path() const { return target().substr(0, target().find('?')); }
  std::string_view peer() const { return bridge::from_abi(request_->peer); }
  Pairs headers() const { return bridge::from_abi(request_->headers, request_->header_count); }
  std::span<const tenon_pair> borrowed_headers() const { return {request_->headers, request_->header_count}; }
  Call call() const { return Call(request_->call); }

  /// The first header of that name, or an empty text.
  std::string_view header(std::string_view name) const {
    return find_header({request_->headers, request_->header_count}, name);
  }

  /// The same exchange, whose response will also carry `headers`. They must outlive it.
  HttpExchange adding(const Pairs& headers) const {
    HttpExchange extended = *this;
    extended.added_ = &headers;
    return extended;
  }

  std::string_view body() const {
    tenon_str bytes{};
    bridge::invoke(call(),
                   [&](const tenon_call* inner) { return server_->read_body(request_->exchange, &bytes, inner); });
    return bridge::from_abi(bytes);
  }

  void respond(int status, const Pairs& headers = {}, std::string_view content = {}) const {
    const std::vector<tenon_pair> flat = flattened(headers);
    bridge::invoke(call(), [&](const tenon_call* inner) {
      return server_->respond(request_->exchange, status, flat.data(), flat.size(), bridge::to_abi(content), inner);
    });
  }

  void begin_stream(int status, const Pairs& headers) const {
    const std::vector<tenon_pair> flat = flattened(headers);
    bridge::invoke(call(), [&](const tenon_call* inner) {
      return server_->begin_stream(request_->exchange, status, flat.data(), flat.size(), inner);
    });
  }

  void write(std::string_view bytes) const {
    bridge::invoke(call(), [&](const tenon_call* inner) {
      return server_->write(request_->exchange, bridge::to_abi(bytes), inner);
    });
  }

  /// Says that the client has shown who it is. False if the server has no room for its connection.
  bool vouch() const {
    const bool has_slot = server_->size > offsetof(tenon_http_server, vouch) && server_->vouch;
    return !has_slot || server_->vouch(request_->exchange, CallScope().call().abi()) == TENON_OK;
  }

 private:
  std::vector<tenon_pair> flattened(const Pairs& headers) const {
    std::vector<tenon_pair> flat = bridge::to_abi(headers);
    if (added_) std::ranges::copy(bridge::to_abi(*added_), std::back_inserter(flat));
    return flat;
  }

  const tenon_http_server* server_;
  const tenon_http_incoming* request_;
  const Pairs* added_ = nullptr;
};

/// A handle to the http-server service. Get one from `PluginHost::service<HttpServer>()`, and hand it to an
/// HttpListener.
struct HttpServer {
  using Table = tenon_http_server;
  static constexpr const char* id = TENON_HTTP_SERVER_ID;

  const Table* table;
};

/// A listening socket, which serves requests for as long as it lives.
class HttpListener {
 public:
  /// `handle` runs on many threads at once. If it throws, the client gets a 500.
  HttpListener(HttpServer server, json::View settings, std::function<void(const HttpExchange&)> handle, Call call)
      : server_(server.table), handle_(std::move(handle)) {
    bridge::invoke(call, [&](const tenon_call* inner) {
      return server_->listen(server_->ctx, bridge::to_abi(settings.raw()), &handler_, &listener_, &port_, inner);
    });
  }
  ~HttpListener() { stop(Millis::zero()); }
  HttpListener(const HttpListener&) = delete;
  HttpListener& operator=(const HttpListener&) = delete;

  int port() const { return port_; }

  /// Accepts no more, and gives running handlers that long before they are cancelled.
  void stop(Millis drain) {
    if (listener_) server_->stop(std::exchange(listener_, nullptr), drain.count());
  }

 private:
  static void dispatch(void* ctx, const tenon_http_incoming* request) {
    const HttpListener& self = *static_cast<const HttpListener*>(ctx);
    bridge::guard(request->call, [&] { self.handle_(HttpExchange(self.server_, request)); });
  }

  const tenon_http_server* server_;
  const std::function<void(const HttpExchange&)> handle_;
  const tenon_http_handler handler_{sizeof(tenon_http_handler), this, &dispatch};
  void* listener_ = nullptr;
  int32_t port_ = 0;
};

}  // namespace tenon
