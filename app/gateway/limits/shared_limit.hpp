// A limit of which no one token can take so much that the others are left without.
#pragma once

#include <list>
#include <map>
#include <string>
#include <string_view>
#include <tenon/call.hpp>
#include <tenon/mutex.hpp>

namespace tenon::gateway {

/// The HTTP status for a token that has used up its share.
inline constexpr int status_over_share = 429;

/// A SharedLimit counts what each holder has of something. While it is shared, a holder's share shrinks with what is
/// still free, and one who holds nothing may take whatever fits. Otherwise anyone may use it up. Thread-safe.
class SharedLimit {
  struct Share;

 public:
  enum class Unit {
    /// A holder may have four times what it leaves free.
    places,
    /// A holder may have as much as it leaves free. The limit doubles while it is shared, since one message may need
    /// all of it.
    bytes,
  };

  /// An amount that is taken for as long as this lives. It must not outlive its limit.
  class Hold {
   public:
    Hold() = default;
    Hold(Hold&& other) noexcept { *this = std::move(other); }
    Hold& operator=(Hold&& other) noexcept {
      std::swap(share_, other.share_);
      std::swap(amount_, other.amount_);
      return *this;
    }
    ~Hold();

    explicit operator bool() const { return share_ != nullptr; }

    /// Whether charge() has put its holder over its share. A holder's only hold never has.
    bool is_excess() const;

   private:
    friend class SharedLimit;
    Hold(Share& share, size_t amount) : share_(&share), amount_(amount) {}

    Share* share_ = nullptr;
    size_t amount_ = 0;
  };

  /// `what` completes "too many", and must be a literal.
  SharedLimit(std::string_view what, Unit unit, size_t limit) : what_(what), unit_(unit) { set_limit(limit); }

  void set_limit(size_t limit);
  void set_shared(bool is_shared);

  /// Returns an empty Hold if the holder may not have that much now. No amount may be zero.
  Hold try_take(std::string_view holder, size_t amount = 1);

  /// The same, but throws refusal().
  Hold take(std::string_view holder, size_t amount = 1);

  /// The same, but first waits until `call` ends. A holder's waits are served in order.
  Hold take_in_turn(std::string_view holder, size_t amount, Call call);

  /// Counts what can't be refused, even beyond the limit.
  Hold charge(std::string_view holder, size_t amount = 1);

  bool is_full() const;

  /// The error for a holder that was refused: a 429 if there is room for others, and otherwise a 503.
  Error refusal(size_t amount = 1) const;

 private:
  struct Waiter {
    const size_t amount;
    bool is_served = false;
    Condition served{};
  };

  /// One holder's part. The owner's mutex guards it.
  struct Share {
    SharedLimit* owner = nullptr;
    std::string_view holder;
    size_t held = 0;
    std::list<Waiter*> waiters;
  };

  Share& share_of(std::string_view holder) TENON_REQUIRES(mutex_);
  void forget_if_unused(const Share& share) TENON_REQUIRES(mutex_);
  size_t capacity() const TENON_REQUIRES(mutex_);
  size_t free() const TENON_REQUIRES(mutex_);
  bool allows(const Share& share, size_t amount) const TENON_REQUIRES(mutex_);
  void add(Share& share, size_t amount) TENON_REQUIRES(mutex_);
  void serve_waiters() TENON_REQUIRES(mutex_);
  void release(Share& share, size_t amount);
  bool is_excess(const Share& share, size_t amount) const;

  const std::string_view what_;
  const Unit unit_;
  mutable Mutex mutex_;
  size_t limit_ TENON_GUARDED_BY(mutex_) = 0;
  bool is_shared_ TENON_GUARDED_BY(mutex_) = false;
  size_t used_ TENON_GUARDED_BY(mutex_) = 0;
  size_t holders_ TENON_GUARDED_BY(mutex_) = 0;  ///< Those who hold something.
  size_t waiters_ TENON_GUARDED_BY(mutex_) = 0;
  std::map<std::string, Share, std::less<>> shares_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon::gateway
