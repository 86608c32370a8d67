// Protects the state that a stateless client carries from one request to the next.
#pragma once

#include <deque>
#include <set>
#include <tenon/mutex.hpp>

#include "gateway/hosts.hpp"
#include "gateway/request.hpp"

namespace tenon::gateway {

/// Encrypts and authenticates the gateway's own `requestState`, so that a client can neither read nor change it, nor
/// use it for another request. Thread-safe.
class StateCipher {
 public:
  explicit StateCipher(Hosts& hosts);

  static bool looks_sealed(json::View state);

  /// Returns the state for `content`, a JSON object. It lasts for `input_timeout`.
  std::string seal(const Request& request, json::View content);

  /// Returns the content. Throws Status::invalid if `state` was not made for such a request, or is too old.
  std::string open(const Request& request, json::View state);

  /// Records the use of a state that open() has accepted. Throws if it has been used at this gateway before.
  void mark_used(json::View state);

 private:
  std::string secret();

  Hosts& hosts_;
  Mutex mutex_;
  std::string vault_secret_ TENON_GUARDED_BY(mutex_);
  std::set<std::string> used_ TENON_GUARDED_BY(mutex_);
  std::deque<std::pair<Clock::time_point, std::string>> used_until_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon::gateway
