// DPoP (RFC 9449), which proves that a request comes from the holder of the key that a token is bound to.
#pragma once

#include <tenon/base64.hpp>
#include <tenon/url.hpp>

#include "jose.hpp"
#include "record.hpp"

namespace tenon::oauth {

/// The value of a DPoP header. `nonce` and `access_token` may be empty.
inline std::string dpop_proof(const SigningKey& key, std::string_view method, std::string_view url,
                              std::string_view nonce, std::string_view access_token) {
  const std::string jwk = key.public_jwk();
  json::Object header;
  header.add("typ", "dpop+jwt").add("jwk", json::View(jwk));
  json::Object claims;
  claims.add("jti", random_token())
      .add("htm", method)
      .add("htu", Url::parse(url).display())
      .add("iat", now_ms() / 1000)
      .add_if(!nonce.empty(), "nonce", nonce)
      .add_if(!access_token.empty(), "ath", to_base64url(sha256(access_token)));
  return key.sign(header.view(), claims.view());
}

}  // namespace tenon::oauth
