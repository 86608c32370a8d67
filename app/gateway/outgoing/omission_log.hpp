// Says once what a list has lost, however often clients ask for it.
#pragma once

#include <functional>
#include <string>
#include <tenon/mutex.hpp>
#include <unordered_set>

namespace tenon::gateway::outgoing {

class OmissionLog {
 public:
  /// Whether this line is still to be written. Past the bound none is, so that no server can fill the log.
  bool is_new(const std::string& line) {
    constexpr size_t most_lines = 4096;
    const MutexLock lock(mutex_);
    return written_.size() < most_lines && written_.insert(std::hash<std::string>()(line)).second;
  }

 private:
  Mutex mutex_;
  std::unordered_set<size_t> written_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon::gateway::outgoing
