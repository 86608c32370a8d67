#pragma once

#include <memory>
#include <tenon/auth_provider.hpp>
#include <tenon/mutex.hpp>
#include <tenon/turns.hpp>

#include "discovery.hpp"
#include "jose.hpp"

namespace tenon::oauth {

/// Holds one server's token, and decides what to do when it is old or refused.
class Provider final : public AuthProvider {
 public:
  explicit Provider(const sdk::Setup& setup);

  Credentials authorize(std::string_view method, std::string_view url, Call call) override;
  bool challenge(const Challenge& challenge, Call call) override;
  void login(json::View wishes, Call call) override;
  void logout(Call call) override;
  void check(Call call) override;

 private:
  /// A grant in use. Only the atomic members change.
  struct Token {
    Grant grant;
    uint64_t generation = 0;
    bool is_new = false;  ///< Issued to this process.
    std::optional<SigningKey> dpop_key;
    std::atomic<int64_t> next_early_renewal = 0;
    std::atomic<int64_t> refusals_stand_until = 0;
  };
  using TokenPtr = std::shared_ptr<Token>;

  TokenPtr current() const;
  TokenPtr adopt(std::optional<Grant> grant, bool is_new);
  TokenPtr renewed_in_time(const TokenPtr& token, Call call);

  bool answer_unauthorized(const TokenPtr& sent, const Demand& demand, Call call);
  bool answer_lack_of_scope(const TokenPtr& sent, const Demand& demand, Call call);
  Error refused_though_new(const Demand& demand) const;

  Scopes scopes_to_ask(const Discovery& found, const Demand& demand, Call call) const;
  /// Unless someone else replaces `sent` first.
  void sign_in(const TokenPtr& sent, const Discovery& found, const Scopes& scopes, int refused_with, Call call);
  Grant obtain(const Discovery& found, const Scopes& scopes, bool by_device, Call call) const;
  Error nobody_present(const Discovery& found, const Scopes& scopes, int refused_with, Call call) const;
  void keep(Grant grant);

  const Context context_;
  Turns signing_in_;

  mutable Mutex mutex_;
  TokenPtr token_ TENON_GUARDED_BY(mutex_);
  uint64_t last_generation_ TENON_GUARDED_BY(mutex_) = 0;
  std::string dpop_nonce_ TENON_GUARDED_BY(mutex_);
  std::shared_ptr<const Error> last_failure_ TENON_GUARDED_BY(mutex_);  ///< Of a sign-in, for those who waited for it.
};

}  // namespace tenon::oauth
