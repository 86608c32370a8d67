// Files that are private to their owner, written atomically, and safe with several processes.
// Failures are Errors that name the path.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <tenon/call.hpp>

#include "os/handle.hpp"
#include "os/path.hpp"

namespace tenon::os {

/// The whole of a file, or nothing if it does not exist. Throws Status::too_large past `max_bytes`.
std::optional<std::string> read_file(const Path& path, size_t max_bytes);

/// Hands a regular file to `take` piece by piece.
void stream_file(const Path& path, const std::function<void(std::string_view)>& take);

/// Readers see the old content or the new, never a part. `durable` also waits for the disk: without it, a
/// power cut may leave the file empty.
/// If `backup` is given, the old file moves there once the new one is whole.
void replace_file(const Path& path, std::string_view content, bool durable, const Path& backup = {});

/// Adds `content` in one write, so that several processes can share the file. Returns its new size.
size_t append_to_file(const Path& path, std::string_view content);

/// Writes a file with the user's usual permissions. It overwrites nothing, follows no link, and leaves no part behind.
std::error_code write_new_file(const Path& path, std::string_view content);

/// Renames, over any file that is there.
void move_file(const Path& from, const Path& to);

/// Returns whether the file was there.
bool remove_file(const Path& path);

/// Creates `folder` and any missing parents, open to their owner only.
void make_private_folders(const Path& folder);

/// Swaps two folders: atomically where the system can, and elsewhere by renames that are undone on failure.
std::error_code exchange_folders(const Path& one, const Path& other);

/// Opens the lock file `path`, and makes it if need be.
Handle open_lock(const Path& path);
/// False if another handle, of any process, has the lock. `path` is for errors.
bool try_lock(const Handle& lock, const Path& path);
void unlock(const Handle& lock);

/// A FileIdentity tells a file from one that has taken its name, or from itself with other permissions.
struct FileIdentity {
  uint64_t device;
  uint64_t number;
  uint64_t mode;

  bool operator==(const FileIdentity&) const = default;
};

std::optional<FileIdentity> identity_of(const Path& path);
std::optional<FileIdentity> identity_of(const Handle& file);

/// An AppendFile appends to whatever file has a given name, and keeps that open. It never waits for a pipe's reader.
class AppendFile {
 public:
  explicit AppendFile(Path path) : path_(std::move(path)) {}

  /// Opens or makes the file that has the name now, unless that is the open one. Returns its size if it is a regular
  /// file. It must come before each append().
  std::optional<size_t> refresh();

  /// Returns how many bytes were taken. A regular file takes all, or none and throws. A pipe takes what fits.
  size_t append(std::string_view content);

 private:
  const Path path_;
  Handle file_;
  std::optional<FileIdentity> identity_;
  std::optional<size_t> size_;
};

/// A FileStamp identifies one version of a file, so that a change shows without reading it.
struct FileStamp {
  std::string text;  ///< The file's identity, size and times: it changes when the content does.
  bool settled;      ///< False while another write could still fall in the same clock tick.
};

/// Nothing for what is not a regular file.
std::optional<FileStamp> file_stamp(const Path& path);

bool is_executable(const Path& path);

/// A ReservedFile is disk space that is set aside for a file's next content, so that the write succeeds even if the
/// disk fills up meanwhile. The caller keeps others from reserving for the same path at the same time.
class ReservedFile {
 public:
  /// Throws if there is no room for `bytes`.
  ReservedFile(Path path, size_t bytes);
  /// Gives the space back, unless it was used.
  ~ReservedFile();
  ReservedFile(const ReservedFile&) = delete;
  ReservedFile& operator=(const ReservedFile&) = delete;

  /// Where the space for `path` is held. A process that is killed leaves this file behind.
  static Path spare_of(const Path& path) { return with_suffix(path, ".spare"); }

  const Path& path() const { return path_; }

  /// As a durable replace_file. It can be called once.
  void replace(std::string_view content);

 private:
  const Path path_;
  const Path spare_;
};

}  // namespace tenon::os
