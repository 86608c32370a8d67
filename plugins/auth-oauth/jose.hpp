// The cryptography that OAuth asks of a client: unguessable values, hashes and signed JWTs.
#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>
#include <string_view>
#include <tenon/json.hpp>

namespace tenon::oauth {

/// The 32 bytes of the digest.
std::string sha256(std::string_view bytes);

/// 256 random bits, as base64url.
std::string random_token();

struct SigningScheme;

/// A private key and the JWS algorithm it signs with. Copies share the key, and any thread may use one.
class SigningKey {
 public:
  /// A new key for ES256.
  static SigningKey generate();

  /// `algorithm` is ES256/384/512, RS256/384/512, PS256/384/512 or EdDSA, or empty for the key's usual one.
  /// Throws if the key is unreadable, encrypted, or of another kind than the algorithm needs.
  static SigningKey from_pem(std::string_view pem, std::string_view algorithm = {});

  /// The private key, as PKCS #8.
  std::string pem() const;
  std::string algorithm() const;
  std::string public_jwk() const;
  /// The SHA-256 thumbprint of RFC 7638, as base64url.
  std::string thumbprint() const;

  /// A compact JWS. Its header is "alg" and the members of `extra_header`.
  std::string sign(json::View extra_header, json::View claims) const;

 private:
  SigningKey(std::shared_ptr<EVP_PKEY> key, std::string_view algorithm);

  std::string signature_of(std::string_view input) const;

  std::shared_ptr<EVP_PKEY> key_;
  const SigningScheme* scheme_;
};

}  // namespace tenon::oauth
