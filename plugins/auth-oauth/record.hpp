// What the vault keeps about one server's sign-in.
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

/// An authorization server. Its addresses have passed safe_url().
struct Authority {
  std::string issuer;
  std::string token_endpoint;
  std::string revocation_endpoint;
  bool sends_iss = false;
};

/// Tenon as one authority knows it. A secret from the config is never copied here.
struct Client {
  Authority authority;
  std::string id;
  std::string auth_method;

  // The rest is for a client that Tenon has registered itself.
  bool is_dynamic = false;
  std::string secret;
  int64_t expires_at = 0;
  std::string redirect_uri;  ///< Empty if it is for the device flow.
  Scopes allowed_scopes;     ///< Empty if the authority named no limit.
};

/// Who asks for what. It is all that is needed to get or renew a token with no discovery.
struct Terms {
  Client client;
  std::string resource;
  Scopes scopes;
  std::string dpop_key;  ///< PEM, or empty without DPoP.
};

struct Grant {
  Terms terms;
  std::string access_token;
  std::string refresh_token;
  bool is_dpop = false;
  int64_t issued_at = 0;
  int64_t expires_at = 0;  ///< 0 if the authority did not say.

  bool has_expired() const { return expires_at != 0 && now_ms() >= expires_at; }
  /// In the last minute of its life, or the last fifth if that is shorter.
  bool is_due() const {
    return expires_at != 0 && now_ms() >= expires_at - std::min<int64_t>(60'000, (expires_at - issued_at) / 5);
  }
  bool is_same_as(const Grant& other) const {
    return access_token == other.access_token && issued_at == other.issued_at;
  }
};

/// An authorization request that has not been answered.
struct Pending {
  Terms terms;
  std::string url;
  std::string redirect_uri;
  std::string state;
  std::string verifier;
  int64_t expires_at = 0;
};

struct Record {
  /// Throws Status::unsupported for a format that is newer than this code.
  static Record parse(std::string_view text);
  std::string text() const;

  std::string identity;          ///< A digest of the settings under which `grant` and `pending` were made.
  std::optional<Client> client;  ///< For the next sign-in.
  std::optional<Grant> grant;
  std::optional<Pending> pending;
};

}  // namespace tenon::oauth
