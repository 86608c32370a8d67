#include <sodium.h>

#include <array>
#include <tenon/digest.hpp>
#include <tenon/error.hpp>
#include <tenon/task.hpp>
#include <vector>

#include "os/files.hpp"

namespace tenon {
namespace {

class Sha256 {
 public:
  Sha256() { crypto_hash_sha256_init(&state_); }

  void add(std::string_view bytes) {
    crypto_hash_sha256_update(&state_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  }

  std::string finish() {
    std::array<unsigned char, crypto_hash_sha256_BYTES> digest{};
    crypto_hash_sha256_final(&state_, digest.data());
    std::array<char, 2 * crypto_hash_sha256_BYTES + 1> hex{};
    return sodium_bin2hex(hex.data(), hex.size(), digest.data(), digest.size());
  }

 private:
  crypto_hash_sha256_state state_{};
};

}  // namespace

std::string sha256(std::string_view bytes) {
  Sha256 hash;
  hash.add(bytes);
  return hash.finish();
}

std::string sha256_of_file(const std::filesystem::path& file) {
  Sha256 hash;
  tasks::offload([&] { os::stream_file(file, [&](std::string_view piece) { hash.add(piece); }); });
  return hash.finish();
}

std::string random_hex(size_t bytes) {
  static const bool is_ready = sodium_init() >= 0;
  if (!is_ready) throw Error(Status::internal, "libsodium could not start");
  std::vector<unsigned char> random(bytes);
  randombytes_buf(random.data(), bytes);
  std::string hex(bytes * 2, '\0');
  sodium_bin2hex(hex.data(), hex.size() + 1, random.data(), bytes);
  return hex;
}

}  // namespace tenon
