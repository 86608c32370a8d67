#include "gateway/http/token_authenticator.hpp"

#include <sodium.h>

namespace tenon::gateway {
namespace {

std::string_view bearer_token_in(std::string_view authorization) {
  constexpr std::string_view scheme = "Bearer ";
  if (!equal_ignoring_case(authorization.substr(0, scheme.size()), scheme)) return {};
  return authorization.substr(std::min(authorization.find_first_not_of(' ', scheme.size()), authorization.size()));
}

bool equal_in_constant_time(std::string_view a, std::string_view b) {
  return a.size() == b.size() && sodium_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace

TokenAuthenticator::TokenAuthenticator(Gateway& gateway) : gateway_(gateway) {
  if (current()->empty()) TokenStore(*gateway_.host()).get(default_token_name);
}

std::optional<Principal> TokenAuthenticator::identify(std::string_view authorization) {
  const std::string_view offered = bearer_token_in(authorization);
  if (offered.empty()) return std::nullopt;
  const auto holder_among = [&](const Tokens& tokens) -> std::optional<Principal> {
    for (const Token& token : tokens) {
      if (equal_in_constant_time(offered, token.secret)) return token.holder;
    }
    return std::nullopt;
  };
  UniqueLock lock(mutex_);
  std::optional<Principal> holder = Clock::now() < fresh_until_ ? holder_among(*tokens_) : std::nullopt;
  lock.unlock();
  return holder ? holder : holder_among(*current());
}

// Also when nothing has changed: a request may have come in just ahead of the last change.
void TokenAuthenticator::evict_revoked() {
  current();
  const MutexLock lock(mutex_);
  keep_holders_of(*tokens_);
}

std::shared_ptr<const TokenAuthenticator::Tokens> TokenAuthenticator::current() {
  const std::shared_ptr<Host> host = gateway_.host();
  const TokenStore store(*host);
  const Clock::time_point fresh_until = Clock::now() + std::chrono::milliseconds(1);
  std::string stamp = store.stamp();
  const MutexLock lock(mutex_);
  fresh_until_ = stamp == stamp_ ? fresh_until : Clock::time_point();
  if (stamp == stamp_) return tokens_;

  auto fresh = std::make_shared<const Tokens>(store.all());
  // By secret, since a new token under an old name must not inherit that one's sessions.
  Tokens unchanged = *tokens_;
  const auto is_gone = [&](const Token& token) { return std::ranges::count(*fresh, token) == 0; };
  if (std::erase_if(unchanged, is_gone) > 0) keep_holders_of(unchanged);
  stamp_ = std::move(stamp);
  tokens_ = std::move(fresh);
  return tokens_;
}

void TokenAuthenticator::keep_holders_of(const Tokens& tokens) {
  gateway_.keep_only([&](const Principal& one) { return std::ranges::count(tokens, one, &Token::holder) > 0; });
}

}  // namespace tenon::gateway
