#include "panel/admins.hpp"

#include <algorithm>
#include <tenon/digest.hpp>

namespace tenon::panel {

std::string Admins::issue(Passes& passes, Clock::duration lifetime) {
  constexpr size_t most_passes = 256;
  constexpr size_t secret_bytes = 32;
  if (passes.size() == most_passes)
    passes.erase(std::ranges::min_element(passes, {}, [](const auto& pass) { return pass.second.until; }));
  std::string secret = random_hex(secret_bytes);
  passes[sha256(secret)] = {Clock::now() + lifetime, random_hex(secret_bytes)};
  return secret;
}

std::string Admins::invite(Clock::duration lifetime) {
  const MutexLock lock(mutex_);
  return issue(keys_, lifetime);
}

std::optional<std::string> Admins::admit(std::string_view key) {
  const MutexLock lock(mutex_);
  const auto spent = keys_.extract(sha256(key));
  if (!spent || spent.mapped().until < Clock::now()) return std::nullopt;
  return issue(sessions_, session_lifetime);
}

std::optional<std::string> Admins::csrf_token_of(std::string_view cookie) {
  const MutexLock lock(mutex_);
  const auto found = sessions_.find(sha256(cookie));
  if (found == sessions_.end() || found->second.until < Clock::now()) return std::nullopt;
  return found->second.csrf_token;
}

void Admins::dismiss(std::string_view cookie) {
  const MutexLock lock(mutex_);
  sessions_.erase(sha256(cookie));
}

}  // namespace tenon::panel
