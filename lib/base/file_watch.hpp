#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <tenon/mutex.hpp>
#include <vector>

namespace tenon {

/// Notices when files change, appear or go, and when a folder gets or loses an entry. Safe with many threads.
class FileWatch {
 public:
  /// Takes over what `earlier` last saw, so that nothing is missed between the two.
  FileWatch(const std::vector<std::filesystem::path>& paths, FileWatch* earlier);

  /// Since the last time that it said so. It first gives a writer a moment to finish.
  bool has_changed();

 private:
  bool look_again() TENON_REQUIRES(mutex_);

  Mutex mutex_;
  std::map<std::filesystem::path, std::string> seen_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon
