#pragma once

#include <deque>
#include <filesystem>
#include <memory>
#include <string>
#include <tenon/mutex.hpp>

#include "base/time.hpp"

namespace tenon::guard {

/// What the cap cut from one result.
struct Overflow {
  std::string source;
  std::string subject;  ///< The tool, prompt or resource.
  size_t page_bytes = 0;
  bool envelope = true;
  std::string text;  ///< Cleaned.
  size_t page_lines = std::string::npos;
};

/// Keeps overflows for a while, each for the caller whose result it was. Safe with many threads.
class OverflowStore {
 public:
  static constexpr std::chrono::minutes lifetime{30};
  static constexpr size_t max_entries = 256;
  static constexpr size_t max_bytes = size_t{256} << 20U;

  /// With a folder they are kept there, for later processes. Without, in memory.
  explicit OverflowStore(std::filesystem::path folder = {}) : folder_(std::move(folder)) {}

  /// Returns its handle. The oldest make room.
  std::string keep(Overflow overflow, std::string_view owner);

  /// Null if it has expired, or is not that owner's.
  std::shared_ptr<const Overflow> find(std::string_view handle, std::string_view owner);

 private:
  struct Entry {
    std::string key;
    Clock::time_point kept_at;
    std::shared_ptr<const Overflow> overflow;
  };

  bool is_overfull() const TENON_REQUIRES(mutex_);
  void prune_memory() TENON_REQUIRES(mutex_);
  void prune_folder() const;

  const std::filesystem::path folder_;
  Mutex mutex_;
  std::deque<Entry> entries_ TENON_GUARDED_BY(mutex_);  ///< Oldest first.
  size_t bytes_ TENON_GUARDED_BY(mutex_) = 0;
};

}  // namespace tenon::guard
