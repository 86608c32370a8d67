#include "gateway/input/state_cipher.hpp"

#include <sodium.h>

#include <tenon/base64.hpp>
#include <tenon/digest.hpp>

#include "gateway/record_version.hpp"

namespace tenon::gateway {
namespace {

// A state is this prefix, then the Base64 of a nonce and the ciphertext of {expires, content}.
constexpr std::string_view sealed_prefix = "tenon1.";
constexpr size_t seal_nonce_bytes = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES;
constexpr size_t seal_tag_bytes = crypto_aead_xchacha20poly1305_ietf_ABYTES;
constexpr size_t seal_key_bytes = crypto_aead_xchacha20poly1305_ietf_KEYBYTES;

/// As libsodium takes them.
const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* writable_bytes_of(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::string key_from(std::string_view secret) {
  std::string key(seal_key_bytes, '\0');
  crypto_generichash(writable_bytes_of(key), key.size(), bytes_of(secret), secret.size(), nullptr, 0);
  return key;
}

std::string binding_of(const Request& request) {
  const Principal& principal = request.client->principal();
  const json::View arguments = request.params["arguments"];
  return json::Array()
      .add(sealed_prefix)
      .add(principal.name)
      .add(principal.profile)
      .add(request.method)
      .add(request.params["name"].text())
      .add(request.params["uri"].text())
      .add(arguments ? json::canonical(arguments) : "{}")
      .take();
}

/// By the wall clock, which replicas share.
int64_t epoch_milliseconds() {
  return std::chrono::duration_cast<Millis>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::optional<std::string> decrypt_state(std::string_view box, std::string_view binding, std::string_view key) {
  if (box.size() < seal_nonce_bytes + seal_tag_bytes) return std::nullopt;
  const std::string_view cipher = box.substr(seal_nonce_bytes);
  std::string plain(cipher.size() - seal_tag_bytes, '\0');
  if (crypto_aead_xchacha20poly1305_ietf_decrypt(writable_bytes_of(plain), nullptr, nullptr, bytes_of(cipher),
                                                 cipher.size(), bytes_of(binding), binding.size(), bytes_of(box),
                                                 bytes_of(key)) != 0)
    return std::nullopt;
  return plain;
}

}  // namespace

StateCipher::StateCipher(Hosts& hosts) : hosts_(hosts) {
  if (sodium_init() < 0) throw Error(Status::internal, "libsodium could not start");
}

bool StateCipher::looks_sealed(json::View state) { return state.text().starts_with(sealed_prefix); }

std::string StateCipher::seal(const Request& request, json::View content) {
  const int64_t expires = epoch_milliseconds() + hosts_.settings()->input_timeout.count();
  const std::string plain = json::Object().add("expires", expires).add("content", content).take();
  const std::string binding = binding_of(request);
  const std::string key = key_from(secret());
  std::string box(seal_nonce_bytes + plain.size() + seal_tag_bytes, '\0');
  randombytes_buf(box.data(), seal_nonce_bytes);
  crypto_aead_xchacha20poly1305_ietf_encrypt(writable_bytes_of(box) + seal_nonce_bytes, nullptr, bytes_of(plain),
                                             plain.size(), bytes_of(binding), binding.size(), nullptr, bytes_of(box),
                                             bytes_of(key));
  return std::string(sealed_prefix) + to_base64(box);
}

std::string StateCipher::open(const Request& request, json::View state) {
  const auto box = looks_sealed(state) ? from_base64(state.text().substr(sealed_prefix.size())) : std::nullopt;
  const auto plain = box ? decrypt_state(*box, binding_of(request), key_from(secret())) : std::nullopt;
  if (!plain) {
    throw Error(Status::invalid, "the requestState was altered, or made for another request, caller or gateway",
                "Send the request again without it. Replicas need the same gateway.state_key.");
  }
  const json::View opened(*plain);
  if (opened["expires"].integer().value_or(0) < epoch_milliseconds()) {
    throw Error(Status::invalid, "the requestState has expired (gateway.input_timeout)",
                "Send the request again without it.");
  }
  return std::string(opened["content"].raw());
}

void StateCipher::mark_used(json::View state) {
  const std::string digest = sha256(from_base64(state.text().substr(sealed_prefix.size())).value_or(""));
  const Clock::time_point now = Clock::now();
  const Millis lifetime = hosts_.settings()->input_timeout;
  const MutexLock lock(mutex_);
  for (; !used_until_.empty() && used_until_.front().first < now; used_until_.pop_front())
    used_.erase(used_until_.front().second);
  if (!used_.insert(digest).second)
    throw Error(Status::invalid, "that approval has been used", "Send the request again without its requestState.");
  used_until_.emplace_back(now + lifetime, digest);
}

std::string StateCipher::secret() {
  if (const auto settings = hosts_.settings(); !settings->state_key.empty()) return settings->state_key;
  const MutexLock lock(mutex_);
  if (!vault_secret_.empty()) return vault_secret_;
  std::string secret;
  constexpr const char* key_record = "gateway-key";
  hosts_.of({})->update_record(key_record, [&](json::View stored) {
    require_known_version(key_record, stored);
    secret = stored["key"].text();
    if (!secret.empty()) return std::string(stored.raw());
    secret = random_hex(seal_key_bytes);
    return json::Object().add("version", record_version).add("key", secret).take();
  });
  vault_secret_ = secret;
  return secret;
}

}  // namespace tenon::gateway
