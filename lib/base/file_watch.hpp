#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <tenon/mutex.hpp>
#include <vector>

namespace tenon {

/// A FileWatch polls a set of paths. It notices when a file changes, appears or disappears, and when a folder gains or
/// loses an entry. It is thread-safe.
class FileWatch {
 public:
  /// `read_at` is when the caller began to read the files: one that was written since counts as changed. It starts from
  /// the state that `earlier` last saw, if that is not null, so that no change between the two is missed.
  FileWatch(const std::vector<std::filesystem::path>& paths, std::filesystem::file_time_type read_at,
            FileWatch* earlier);

  /// Returns whether anything changed since it last returned true. It first gives a writer a moment to finish.
  bool has_changed();

  /// Throws if the system could not say whether a path exists when this was made, but could when `earlier` was.
  void require_as_reachable_as(const FileWatch& earlier) const;

 private:
  /// Adds the paths that have changed since the last call to `changed`, and returns whether there are any.
  bool refresh_stamps(std::set<std::filesystem::path>& changed);

  std::map<std::filesystem::path, std::error_code> unreachable_;
  Mutex mutex_;
  std::map<std::filesystem::path, std::string> stamps_ TENON_GUARDED_BY(mutex_);
};

/// Throws if there is a file or folder at `path` that can't be read.
void require_readable_or_absent(const std::filesystem::path& path);

}  // namespace tenon
