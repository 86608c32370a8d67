#pragma once

#include <memory>
#include <tenon/sdk/cookie_jar.hpp>
#include <tenon/services/http_client.hpp>

namespace tenon::http {

/// An McpRemote sends requests, with their cookies, to the one URL of a Streamable HTTP connection.
struct McpRemote {
  HttpResponse send(std::string_view method, Pairs headers, Call call, std::string_view body = {}) const {
    return cookies->send(client, endpoint, {method, endpoint.url(), std::move(headers), body}, call);
  }

  HttpClient client;
  Endpoint endpoint;
  std::shared_ptr<sdk::CookieJar> cookies = std::make_shared<sdk::CookieJar>();  ///< Shared by copies.
};

/// Whether asking again later may give another status.
inline bool is_temporary_status(int status) {
  return status == 408 || status == 409 || status == 429 || (status >= 500 && status != 501);
}

}  // namespace tenon::http
