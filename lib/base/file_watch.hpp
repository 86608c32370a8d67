#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <tenon/mutex.hpp>
#include <vector>

namespace tenon {

/// A FileWatch polls a set of paths. It notices when a file changes, appears or disappears, and when a folder gains or
/// loses an entry. It is thread-safe.
class FileWatch {
 public:
  /// Starts from the state that `earlier` last saw, if it is not null, so that no change between the two is missed.
  FileWatch(const std::vector<std::filesystem::path>& paths, FileWatch* earlier);

  /// Returns whether anything changed since it last returned true. It first gives a writer a moment to finish.
  bool has_changed();

 private:
  bool refresh_stamps() TENON_REQUIRES(mutex_);

  Mutex mutex_;
  std::map<std::filesystem::path, std::string> stamps_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon
