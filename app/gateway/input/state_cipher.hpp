// The gateway's own `requestState`, which a client can neither read nor change, nor use for another request.
#pragma once

#include <deque>
#include <set>
#include <tenon/mutex.hpp>

#include "gateway/hosts.hpp"
#include "gateway/request.hpp"

namespace tenon::gateway {

class StateCipher {
 public:
  explicit StateCipher(Hosts& hosts);

  static bool looks_sealed(json::View state);

  /// `content` is a JSON object. The state lasts for `input_timeout`.
  std::string seal(const Request& request, json::View content);

  /// The content. Throws Status::invalid if `state` was not made for such a request, or is too old.
  std::string open(const Request& request, json::View state);

  /// For a state that open() has taken. Throws if this gateway has been brought it before.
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
