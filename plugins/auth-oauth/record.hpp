// The types that the vault stores about one server's sign-in. record.cpp gives their stored names, which must not
// change.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "scopes.hpp"

namespace tenon::oauth {

/// Milliseconds since 1970, which all processes agree on.
inline int64_t now_ms() {
  using namespace std::chrono;
  return duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count();
}

/// An AuthServer is an OAuth authorization server. Its addresses have passed safe_url().
struct AuthServer {
  std::string issuer;
  std::string token_endpoint;
  std::string revocation_endpoint;
  bool sends_iss = false;
};

/// A Client is Tenon's identity at one authorization server. A secret from the config is never copied here.
struct Client {
  AuthServer auth_server;
  std::string id;
  std::string auth_method;

  // The rest is for a client that Tenon has registered itself.
  bool is_dynamic = false;
  std::string secret;
  int64_t expires_at = 0;
  std::string redirect_uri;  ///< Empty if it is for the device flow.
  Scopes allowed_scopes;     ///< Empty if the authorization server named no limit.
};

/// GrantParams say which client asks for which resource and scopes. They are all that is needed to get or renew a token
/// without discovery.
struct GrantParams {
  Client client;
  std::string resource;
  Scopes scopes;
  std::string dpop_key;  ///< PEM, or empty without DPoP.
};

/// A Grant holds the tokens that an authorization server has issued, and the parameters that they were requested with.
struct Grant {
  GrantParams params;
  std::string access_token;
  std::string refresh_token;
  bool is_dpop = false;
  int64_t issued_at = 0;
  int64_t expires_at = 0;  ///< 0 if the authorization server did not say.

  bool has_expired() const { return expires_at != 0 && now_ms() >= expires_at; }
  /// Whether it should be renewed: it is in the last minute of its life, or the last fifth if that is shorter.
  bool is_due() const {
    return expires_at != 0 && now_ms() >= expires_at - std::min<int64_t>(60'000, (expires_at - issued_at) / 5);
  }
  bool is_same_as(const Grant& other) const {
    return access_token == other.access_token && issued_at == other.issued_at;
  }
};

/// A PendingAuthorization is an authorization request that has not been answered yet.
struct PendingAuthorization {
  GrantParams params;
  std::string url;
  std::string redirect_uri;
  std::string state;
  std::string verifier;
  int64_t expires_at = 0;
};

/// A Record is everything that is stored for one MCP server.
struct Record {
  /// Throws Status::unsupported for a format that is newer than this code.
  static Record parse(std::string_view text);
  std::string text() const;

  std::string identity;          ///< A digest of the settings under which `grant` and `pending` were made.
  std::optional<Client> client;  ///< For the next sign-in.
  std::optional<Grant> grant;
  std::optional<PendingAuthorization> pending;
};

}  // namespace tenon::oauth
