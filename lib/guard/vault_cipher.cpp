#include "guard/vault_cipher.hpp"

#include <sodium.h>

#include <tenon/digest.hpp>
#include <tenon/task.hpp>
#include <vector>

namespace tenon::guard {
namespace {

using Bytes = std::vector<unsigned char>;

constexpr size_t nonce_bytes = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES;
constexpr size_t tag_bytes = crypto_aead_xchacha20poly1305_ietf_ABYTES;

// Part of the stored format, so not libsodium's defaults, which may move.
constexpr unsigned argon_passes = 2;
constexpr size_t argon_memory = size_t{64} << 20U;

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

std::string to_hex(const Bytes& bytes) {
  std::string hex(bytes.size() * 2, '\0');
  sodium_bin2hex(hex.data(), hex.size() + 1, bytes.data(), bytes.size());
  return hex;
}

/// Empty if it is not all hex.
Bytes from_hex(std::string_view hex) {
  Bytes bytes(hex.size() / 2 + 1);
  size_t size = 0;
  const bool is_valid =
      sodium_hex2bin(bytes.data(), bytes.size(), hex.data(), hex.size(), nullptr, &size, nullptr) == 0;
  bytes.resize(is_valid ? size : 0);
  return bytes;
}

}  // namespace

VaultCipher::VaultCipher(std::string secret) : secret_(std::move(secret)) {
  if (sodium_init() < 0) throw Error(Status::internal, "libsodium could not start");
}

VaultCipher::~VaultCipher() {
  sodium_memzero(secret_.data(), secret_.size());
  for (auto& [salt, key] : keys_) sodium_memzero(key.data(), key.size());
}

std::string VaultCipher::new_salt() { return random_hex(crypto_pwhash_SALTBYTES); }

VaultCipher::Key VaultCipher::key_for(const std::string& salt) const {
  Key key{};
  if (const Bytes given = from_hex(secret_); given.size() == key.size()) {
    std::copy(given.begin(), given.end(), key.begin());
    return key;
  }
  UniqueLock lock(mutex_);
  if (const auto known = keys_.find(salt); known != keys_.end()) return known->second;
  lock.unlock();
  Bytes salt_bytes = from_hex(salt);
  salt_bytes.resize(crypto_pwhash_SALTBYTES);
  const int outcome = tasks::offload([&] {
    return crypto_pwhash(key.data(), key.size(), secret_.data(), secret_.size(), salt_bytes.data(), argon_passes,
                         argon_memory, crypto_pwhash_ALG_ARGON2ID13);
  });
  if (outcome != 0) throw Error(Status::internal, "there is not enough memory to derive the vault's key");
  lock.lock();
  return keys_[salt] = key;
}

std::string VaultCipher::encrypt(std::string_view text, std::string_view label, const std::string& salt) const {
  const Bytes nonce = from_hex(random_hex(nonce_bytes));
  Bytes ciphertext(text.size() + tag_bytes);
  crypto_aead_xchacha20poly1305_ietf_encrypt(ciphertext.data(), nullptr, bytes_of(text), text.size(), bytes_of(label),
                                             label.size(), nullptr, nonce.data(), key_for(salt).data());
  return json::Object().add("salt", salt).add("nonce", to_hex(nonce)).add("ciphertext", to_hex(ciphertext)).take();
}

std::optional<std::string> VaultCipher::decrypt(json::View encrypted, std::string_view label) const {
  const Bytes nonce = from_hex(encrypted["nonce"].text());
  const Bytes ciphertext = from_hex(encrypted["ciphertext"].text());
  if (nonce.size() != nonce_bytes || ciphertext.size() < tag_bytes) return std::nullopt;
  std::string text(ciphertext.size() - tag_bytes, '\0');
  const int outcome = crypto_aead_xchacha20poly1305_ietf_decrypt(
      reinterpret_cast<unsigned char*>(text.data()), nullptr, nullptr, ciphertext.data(), ciphertext.size(),
      bytes_of(label), label.size(), nonce.data(), key_for(encrypted["salt"].text()).data());
  return outcome == 0 ? std::optional(std::move(text)) : std::nullopt;
}

}  // namespace tenon::guard
