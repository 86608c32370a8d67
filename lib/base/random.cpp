#include <sodium.h>

#include <tenon/digest.hpp>
#include <tenon/error.hpp>
#include <vector>

namespace tenon {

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
