// File operations for keeping state as Tenon does: private, atomic, and safe with several processes. Failures are
// Errors that name the path. On a task, what takes a lock or waits for the disk is a wait: see <tenon/task.hpp>.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <tenon/call.hpp>
#include <tenon/export.hpp>

namespace tenon::files {

using Path = std::filesystem::path;

/// The whole of a file, or nothing if it does not exist. Throws Status::too_large past `max_bytes`.
TENON_API std::optional<std::string> read(const Path& path, size_t max_bytes);

/// Readers see the old content or the new, never a part. The file and any new folders are private.
/// `durable` also waits for the disk.
TENON_API void replace(const Path& path, std::string_view content, bool durable = true);

/// Creates `folder` and any missing parents, for this user only.
TENON_API void make_private_folders(const Path& folder);

/// Renames, over any file that is there.
TENON_API void move(const Path& from, const Path& to);

/// Returns whether the file was there.
TENON_API bool remove(const Path& path);

/// An exclusive file lock. Other threads and processes that lock the same path wait until it is destroyed.
class TENON_API Lock {
 public:
  static constexpr Millis usual_timeout = std::chrono::seconds(5);

  /// Gives up after `usual_timeout`, with Status::timeout.
  explicit Lock(const Path& path);
  /// Gives up when `call` ends.
  Lock(const Path& path, Call call);
  ~Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  int descriptor_;
};

/// For a program that handles signals: a Lock that was given no Call also gives up once `is_interrupted` returns true.
TENON_API void interrupt_lock_waits_when(bool (*is_interrupted)());

/// Whether `path` is `folder` or lies under it, once links are followed.
TENON_API bool is_within(const Path& path, const Path& folder);

}  // namespace tenon::files
