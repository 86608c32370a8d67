// Files, and what the operating system says about them. Failures are Errors that name the path.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tenon/call.hpp>

namespace tenon::files {

using Path = std::filesystem::path;

/// The whole of a file, or nothing if it does not exist. Throws Status::too_large past `max_bytes`.
std::optional<std::string> read(const Path& path, size_t max_bytes);

/// Hands a regular file to `take` piece by piece.
void stream(const Path& path, const std::function<void(std::string_view)>& take);

/// Readers see the old content or the new, never a part. The file and any new folders are private.
/// `durable` also waits for the disk.
void replace(const Path& path, std::string_view content, bool durable = true);

/// Makes those on the way to `folder`, and itself, that are missing.
void make_private_folders(const Path& folder);

/// Renames, over any file that is there.
void move(const Path& from, const Path& to);

/// Returns whether the file was there.
bool remove(const Path& path);

/// Adds `content` in one write, so that several processes can share the file. Returns its new size.
size_t append(const Path& path, std::string_view content);

/// Keeps other threads and processes that lock the same path waiting.
class Lock {
 public:
  explicit Lock(const Path& path);
  /// Gives up when `call` ends.
  Lock(const Path& path, Call call);
  ~Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  int descriptor_;
};

struct Stamp {
  std::string text;  ///< Device, inode, size, mtime and ctime: it changes when the content does.
  bool settled;      ///< False while another write could still fall in the same clock tick.
};

/// Nothing for what is not a regular file.
std::optional<Stamp> stamp(const Path& path);

bool is_executable(const Path& path);

/// The account's home folder, for when $HOME is unset.
Path account_home();

/// Whether `path` is `folder` or lies under it, once links are followed.
bool is_within(const Path& path, const Path& folder);

}  // namespace tenon::files
