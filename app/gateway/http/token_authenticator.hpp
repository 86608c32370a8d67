#pragma once

#include <memory>
#include <optional>
#include <tenon/mutex.hpp>

#include "gateway/http/tokens.hpp"

namespace tenon::gateway {

/// The tokens of a running gateway, read again whenever the vault's have changed. Thread-safe.
/// Each method throws if the vault cannot be read.
class TokenAuthenticator {
 public:
  /// Makes the default token if there is none at all.
  explicit TokenAuthenticator(Gateway& gateway);

  /// Whose token an Authorization header carries.
  std::optional<Principal> identify(std::string_view authorization);

  /// Ends what the holders of revoked tokens still have open.
  void evict_revoked();

 private:
  using Clock = std::chrono::steady_clock;
  using Tokens = std::vector<Token>;

  std::shared_ptr<const Tokens> current();
  void keep_holders_of(const Tokens& tokens);

  Gateway& gateway_;
  Mutex mutex_;
  std::optional<std::string> stamp_ TENON_GUARDED_BY(mutex_);
  Clock::time_point fresh_until_
      TENON_GUARDED_BY(mutex_);  ///< A busy gateway looks at the vault once a millisecond, and not for each request.
  std::shared_ptr<const Tokens> tokens_ TENON_GUARDED_BY(mutex_) = std::make_shared<Tokens>();
};

}  // namespace tenon::gateway
