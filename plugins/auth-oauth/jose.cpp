#include "jose.hpp"

#include <fmt/core.h>
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/rsa.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <tenon/base64.hpp>
#include <tenon/error.hpp>

namespace tenon::oauth {

/// One way to sign with one kind of key (RFC 7518, RFC 8037).
struct SigningScheme {
  enum class Family { ecdsa, rsa, rsa_pss, eddsa };

  std::string_view key_kind;  ///< For a curve, its name in a JWK.
  std::string_view algorithm;
  Family family;
  const char* digest;
};

namespace {

using SigningFamily = SigningScheme::Family;

/// A key's first row is its default.
constexpr std::array signing_schemes{
    SigningScheme{"P-256", "ES256", SigningFamily::ecdsa, "SHA256"},
    SigningScheme{"P-384", "ES384", SigningFamily::ecdsa, "SHA384"},
    SigningScheme{"P-521", "ES512", SigningFamily::ecdsa, "SHA512"},
    SigningScheme{"RSA", "RS256", SigningFamily::rsa, "SHA256"},
    SigningScheme{"RSA", "RS384", SigningFamily::rsa, "SHA384"},
    SigningScheme{"RSA", "RS512", SigningFamily::rsa, "SHA512"},
    SigningScheme{"RSA", "PS256", SigningFamily::rsa_pss, "SHA256"},
    SigningScheme{"RSA", "PS384", SigningFamily::rsa_pss, "SHA384"},
    SigningScheme{"RSA", "PS512", SigningFamily::rsa_pss, "SHA512"},
    SigningScheme{"Ed25519", "EdDSA", SigningFamily::eddsa, nullptr},
};

constexpr int fewest_rsa_bits = 2048;  // RFC 7518, 3.3
constexpr size_t longest_pem = size_t{64} << 10;

template <class Object, auto Free>
using SslOwned = std::unique_ptr<Object, std::integral_constant<decltype(Free), Free>>;

const unsigned char* octets(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* writable_octets(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

void require_openssl(bool succeeded, std::string_view action) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();  // or the thread's next TLS call would take it for its own
  throw Error(Status::internal, fmt::format("OpenSSL could not {}: {}", action, reason ? reason : "no reason given"));
}

std::string kind_of_key(const EVP_PKEY* key) {
  if (EVP_PKEY_is_a(key, "ED25519")) return "Ed25519";
  std::array<char, 64> curve{};
  if (EVP_PKEY_is_a(key, "EC") && EVP_PKEY_get_group_name(key, curve.data(), curve.size(), nullptr)) {
    const char* nist_name = EC_curve_nid2nist(OBJ_sn2nid(curve.data()));
    return nist_name ? nist_name : curve.data();
  }
  return EVP_PKEY_get0_type_name(key);
}

const SigningScheme& scheme_for_key(const EVP_PKEY* key, std::string_view algorithm) {
  const std::string kind = kind_of_key(key);
  if (kind == "RSA" && EVP_PKEY_get_bits(key) < fewest_rsa_bits) {
    throw Error(Status::invalid, fmt::format("the RSA private key has only {} bits", EVP_PKEY_get_bits(key)),
                fmt::format("use a key of at least {} bits", fewest_rsa_bits));
  }
  std::string possible;
  for (const SigningScheme& scheme : signing_schemes) {
    if (scheme.key_kind != kind) continue;
    if (algorithm.empty() || algorithm == scheme.algorithm) return scheme;
    possible.append(possible.empty() ? "" : ", ").append(scheme.algorithm);
  }
  if (possible.empty()) {
    throw Error(Status::invalid, fmt::format("Tenon cannot sign with a private key of type {}", kind),
                "use a P-256, P-384, P-521, RSA or Ed25519 key");
  }
  throw Error(Status::invalid, fmt::format("the {} private key cannot sign with \"{}\"", kind, algorithm),
              fmt::format("leave signing_algorithm out, or set it to one that fits the key: {}", possible));
}

int coordinate_width(const EVP_PKEY* key) { return (EVP_PKEY_get_bits(key) + 7) / 8; }

std::string big_endian(const BIGNUM* number, int least_width) {
  const int width = std::max(least_width, BN_num_bytes(number));
  std::string bytes(static_cast<size_t>(width), '\0');
  BN_bn2binpad(number, writable_octets(bytes), width);
  return bytes;
}

std::string jwk_number(const EVP_PKEY* key, const char* parameter, int least_width = 0) {
  BIGNUM* number = nullptr;
  require_openssl(EVP_PKEY_get_bn_param(key, parameter, &number) == 1, "read a public key");
  return to_base64url(big_endian(SslOwned<BIGNUM, BN_free>(number).get(), least_width));
}

std::string jwk_edwards_point(const EVP_PKEY* key) {
  size_t size = 32;
  std::string point(size, '\0');
  require_openssl(EVP_PKEY_get_raw_public_key(key, writable_octets(point), &size) == 1, "read a public key");
  return to_base64url(point);
}

/// OpenSSL gives an ECDSA signature as DER; a JWS holds its two numbers side by side.
std::string ecdsa_pair(std::string_view der, int width) {
  const unsigned char* start = octets(der);
  const SslOwned<ECDSA_SIG, ECDSA_SIG_free> pair(d2i_ECDSA_SIG(nullptr, &start, static_cast<long>(der.size())));
  require_openssl(pair != nullptr, "read a signature");
  return big_endian(ECDSA_SIG_get0_r(pair.get()), width) + big_endian(ECDSA_SIG_get0_s(pair.get()), width);
}

/// Without this, OpenSSL would ask at the terminal.
int refuse_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* asked) {
  *static_cast<bool*>(asked) = true;
  return -1;
}

}  // namespace

std::string sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  require_openssl(SHA256(octets(bytes), bytes.size(), writable_octets(digest)) != nullptr, "compute a hash");
  return digest;
}

std::string random_token() {
  std::string bytes(32, '\0');
  require_openssl(RAND_bytes(writable_octets(bytes), static_cast<int>(bytes.size())) == 1, "make random bytes");
  return to_base64url(bytes);
}

SigningKey::SigningKey(std::shared_ptr<EVP_PKEY> key, std::string_view algorithm)
    : key_(std::move(key)), scheme_(&scheme_for_key(key_.get(), algorithm)) {}

SigningKey SigningKey::generate() {
  std::shared_ptr<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  require_openssl(key != nullptr, "make a key");
  return {std::move(key), {}};
}

SigningKey SigningKey::from_pem(std::string_view pem, std::string_view algorithm) {
  const std::string_view head = pem.substr(0, longest_pem);
  const SslOwned<BIO, BIO_free> text(BIO_new_mem_buf(head.data(), static_cast<int>(head.size())));
  bool encrypted = false;
  std::shared_ptr<EVP_PKEY> key(
      text ? PEM_read_bio_PrivateKey(text.get(), nullptr, refuse_passphrase, &encrypted) : nullptr, EVP_PKEY_free);
  ERR_clear_error();
  if (key) return {std::move(key), algorithm};
  if (encrypted) {
    throw Error(Status::invalid, "the private key is encrypted with a passphrase",
                "decrypt it with `openssl pkey`, and keep the result with `tenon secret set`");
  }
  throw Error(Status::invalid, "the private key is not a private key in PEM form",
              "it needs its BEGIN and END lines and its line breaks; a certificate or a public key will not do");
}

std::string SigningKey::pem() const {
  const SslOwned<BIO, BIO_free> text(BIO_new(BIO_s_mem()));
  require_openssl(text && PEM_write_bio_PrivateKey(text.get(), key_.get(), nullptr, nullptr, 0, nullptr, nullptr) == 1,
                  "write a key");
  char* start = nullptr;
  const long size = BIO_get_mem_data(text.get(), &start);
  return {start, static_cast<size_t>(size)};
}

std::string SigningKey::algorithm() const { return std::string(scheme_->algorithm); }

// Only the required members, sorted by name, which is the text that a thumbprint hashes.
std::string SigningKey::public_jwk() const {
  const EVP_PKEY* key = key_.get();
  json::Object jwk;
  if (scheme_->family == SigningFamily::ecdsa) {
    jwk.add("crv", scheme_->key_kind).add("kty", "EC");
    jwk.add("x", jwk_number(key, OSSL_PKEY_PARAM_EC_PUB_X, coordinate_width(key)));
    jwk.add("y", jwk_number(key, OSSL_PKEY_PARAM_EC_PUB_Y, coordinate_width(key)));
  } else if (scheme_->family == SigningFamily::eddsa) {
    jwk.add("crv", scheme_->key_kind).add("kty", "OKP").add("x", jwk_edwards_point(key));
  } else {
    jwk.add("e", jwk_number(key, OSSL_PKEY_PARAM_RSA_E)).add("kty", "RSA");
    jwk.add("n", jwk_number(key, OSSL_PKEY_PARAM_RSA_N));
  }
  return jwk.take();
}

std::string SigningKey::thumbprint() const { return to_base64url(sha256(public_jwk())); }

std::string SigningKey::sign(json::View extra_header, json::View claims) const {
  json::Object header;
  header.add("alg", scheme_->algorithm).add_members(extra_header, {"alg"});
  const std::string input = to_base64url(header.raw()) + '.' + to_base64url(claims.raw());
  return input + '.' + to_base64url(signature_of(input));
}

std::string SigningKey::signature_of(std::string_view input) const {
  const SslOwned<EVP_MD_CTX, EVP_MD_CTX_free> signer(EVP_MD_CTX_new());
  EVP_PKEY_CTX* settings = nullptr;
  require_openssl(signer && EVP_DigestSignInit_ex(signer.get(), &settings, scheme_->digest, nullptr, nullptr,
                                                  key_.get(), nullptr) == 1,
                  "start a signature");
  if (scheme_->family == SigningFamily::rsa_pss) {
    require_openssl(EVP_PKEY_CTX_set_rsa_padding(settings, RSA_PKCS1_PSS_PADDING) > 0 &&
                        EVP_PKEY_CTX_set_rsa_pss_saltlen(settings, RSA_PSS_SALTLEN_DIGEST) > 0,
                    "select PSS padding");
  }
  auto size = static_cast<size_t>(EVP_PKEY_get_size(key_.get()));
  std::string signature(size, '\0');
  require_openssl(EVP_DigestSign(signer.get(), writable_octets(signature), &size, octets(input), input.size()) == 1,
                  "sign");
  signature.resize(size);
  return scheme_->family == SigningFamily::ecdsa ? ecdsa_pair(signature, coordinate_width(key_.get())) : signature;
}

}  // namespace tenon::oauth
