// The http-client service in C++. <tenon/services/http_client.h> has the contract.
#pragma once

#include <tenon/services/http_client.h>

#include <memory>
#include <optional>
#include <tenon/endpoint.hpp>
#include <tenon/http_syntax.hpp>

namespace tenon {

struct HttpRequest {
  std::string_view method = "GET";
  std::string_view url;
  Pairs headers;
  std::string_view body;
  bool anonymous = false;  ///< Leaves out the endpoint's AuthProvider.
};

/// A response whose head has arrived, and whose body can be read as a stream.
class HttpResponse {
 public:
  HttpResponse(const tenon_http_client* client, const tenon_http_response* abi)
      : client_(client), abi_(abi), body_(abi->body, client->close) {}

  int status() const { return abi_->status; }
  bool ok() const { return status() >= 200 && status() < 300; }
  std::string_view url() const { return bridge::from_abi(abi_->url); }
  Pairs headers() const { return bridge::from_abi(abi_->headers, abi_->header_count); }

  /// The first header of that name, or an empty text.
  std::string_view header(std::string_view name) const {
    return find_header({abi_->headers, abi_->header_count}, name);
  }

  /// Whether Content-Type is `type`, whatever its parameters.
  bool has_type(std::string_view type) const {
    const std::string_view value = header("Content-Type");
    return equal_ignoring_case(value.substr(0, value.find_first_of("; ")), type);
  }

  /// The next bytes, valid until the next read. Empty at the end.
  std::string_view read(Call call) {
    tenon_str bytes{};
    bridge::invoke(call, [&](const tenon_call* inner) { return client_->read(body_.get(), &bytes, inner); });
    return bridge::from_abi(bytes);
  }

  /// The rest of the body. Throws Status::too_large past `max_bytes`.
  std::string read_all(size_t max_bytes, Call call) {
    std::string body;
    for (std::string_view bytes = read(call); !bytes.empty(); bytes = read(call)) {
      if (body.size() + bytes.size() > max_bytes) {
        throw Error(Status::too_large, "the response is longer than " + std::to_string(max_bytes) + " bytes");
      }
      body += bytes;
    }
    return body;
  }

  /// Only after a 101.
  void write(std::string_view bytes, Call call) {
    bridge::invoke(call,
                   [&](const tenon_call* inner) { return client_->write(body_.get(), bridge::to_abi(bytes), inner); });
  }

 private:
  const tenon_http_client* client_;
  const tenon_http_response* abi_;
  std::unique_ptr<void, void (*)(void*)> body_;
};

/// A handle to the http-client service. Get one from `PluginHost::service<HttpClient>()`. Copies stay valid as long as
/// the plugin.
class HttpClient {
 public:
  using Table = tenon_http_client;
  static constexpr const char* id = TENON_HTTP_CLIENT_ID;

  explicit HttpClient(const Table* table) : table_(table) {}

  /// Returns once the head has come, whatever the status.
  HttpResponse send(Endpoint endpoint, const HttpRequest& request, Call call) const {
    const std::vector<tenon_pair> headers = bridge::to_abi(request.headers);
    const tenon_http_request flat{sizeof(tenon_http_request),
                                  request.anonymous ? TENON_HTTP_ANONYMOUS : 0U,
                                  bridge::to_abi(request.method),
                                  bridge::to_abi(request.url),
                                  headers.data(),
                                  headers.size(),
                                  bridge::to_abi(request.body)};
    const tenon_http_response* response = nullptr;
    bridge::invoke(call, [&](const tenon_call* inner) {
      return table_->send(table_->ctx, endpoint.abi(), &flat, &response, inner);
    });
    return {table_, response};
  }

 private:
  const Table* table_;
};

}  // namespace tenon
