#pragma once

#include <random>
#include <tenon/services/http_client.hpp>

namespace tenon {

/// An http-client service that answers one request with `body`, cut at random.
class CannedHttp {
 public:
  CannedHttp(std::string body, std::mt19937& random) : body_(std::move(body)), random_(random) {}
  CannedHttp(const CannedHttp&) = delete;
  CannedHttp& operator=(const CannedHttp&) = delete;

  HttpClient client() const { return HttpClient(&table_); }
  HttpResponse response() const { return {&table_, &response_}; }

 private:
  static tenon_status send(void* ctx, const tenon_endpoint* /*endpoint*/, const tenon_http_request* /*request*/,
                           const tenon_http_response** response, const tenon_call* /*call*/) {
    *response = &static_cast<CannedHttp*>(ctx)->response_;
    return TENON_OK;
  }

  static tenon_status read(void* body, tenon_str* bytes, const tenon_call* /*call*/) {
    CannedHttp& self = *static_cast<CannedHttp*>(body);
    const size_t most = self.random_() % 4 == 0 ? 4096 : 5;
    const std::string_view piece = std::string_view(self.body_).substr(self.served_, 1 + self.random_() % most);
    self.served_ += piece.size();
    *bytes = bridge::to_abi(piece);
    return TENON_OK;
  }

  std::string body_;
  size_t served_ = 0;
  std::mt19937& random_;
  tenon_http_client table_{sizeof(tenon_http_client), this, &send, &read, nullptr, [](void* /*body*/) {}};
  tenon_http_response response_{sizeof(tenon_http_response), 200, bridge::to_abi("https://a.test/"), nullptr, 0, this};
};

}  // namespace tenon
