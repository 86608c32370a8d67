#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <ctime>
#include <tenon/error.hpp>
#include <tuple>
#include <utility>

#include "os/descriptors_linux.hpp"
#include "os/files.hpp"

namespace tenon::os {
namespace {

constexpr mode_t private_file = 0600;
constexpr mode_t private_folder = 0700;

bool forbids_writing(int code) { return code == EROFS || code == EACCES; }

std::string hint_for_write_error(int code) {
  if (code == ENOSPC || code == EDQUOT) return "Free some space there.";
  return forbids_writing(code) ? "Make it writable. Tenon's own state can be moved with XDG_STATE_HOME." : "";
}

[[noreturn]] void throw_file_error(std::string_view verb, const Path& path) {
  const int code = errno;
  if (code == EMFILE || code == ENFILE || code == ENOMEM) {
    throw Error(Status::unavailable,
                fmt::format("cannot {} {}: {}", verb, to_utf8(path), std::generic_category().message(code)),
                "Try again in a moment, or raise the limits (`ulimit -a`).");
  }
  throw Error(Status::invalid,
              fmt::format("cannot {} {}: {}", verb, to_utf8(path), std::generic_category().message(code)),
              verb == "read" ? "" : hint_for_write_error(code))
      .at(Stage::config);
}

/// The result is closed on failure, and errno says why.
Handle try_open_private(const Path& path, int flags) {
  constexpr int always = O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;  // a FIFO would wait for its other end
  const auto open = [&] { return Handle(::open(path.c_str(), flags | always, private_file)); };
  Handle file = open();
  if (!file && errno == ENOENT) {
    make_private_folders(path.parent_path());
    file = open();
  }
  return file;
}

Handle open_private(const Path& path, int flags) {
  Handle file = try_open_private(path, flags);
  if (!file) throw_file_error("write", path);
  return file;
}

FileIdentity identity_in(const struct stat& info) { return {info.st_dev, info.st_ino, info.st_mode}; }

void read_pieces(const Handle& file, const Path& path, const std::function<void(std::string_view)>& take) {
  std::array<char, 65536> buffer;
  for (;;) {
    const ssize_t count = ::read(file.number(), buffer.data(), buffer.size());
    if (count == 0) return;
    if (count > 0) take({buffer.data(), static_cast<size_t>(count)});
    if (count < 0 && errno != EINTR) throw_file_error("read", path);
  }
}

void write_all(const Handle& file, const Path& path, std::string_view content) {
  while (!content.empty()) {
    const ssize_t count = ::write(file.number(), content.data(), content.size());
    if (count < 0 && errno != EINTR) throw_file_error("write", path);
    if (count > 0) content.remove_prefix(static_cast<size_t>(count));
  }
}

/// Half a line would spoil the next one too, so a failure cuts the file back to the `size` that it had.
void append_whole(const Handle& file, const Path& path, std::string_view content, off_t size) {
  try {
    write_all(file, path, content);
  } catch (const Error&) {
    std::ignore = ::ftruncate(file.number(), size);
    throw;
  }
}

/// Writes over the start of a file, which needs no new space where the file system works in place.
void overwrite(const Handle& file, const Path& path, std::string_view content) {
  for (size_t done = 0; done < content.size();) {
    const ssize_t count =
        ::pwrite(file.number(), content.data() + done, content.size() - done, static_cast<off_t>(done));
    if (count < 0 && errno != EINTR) throw_file_error("write", path);
    if (count > 0) done += static_cast<size_t>(count);
  }
}

/// A new, renamed or removed name survives a power cut only once its folder is on the disk.
void sync_folder_of(const Path& path) {
  const Path folder = path.has_parent_path() ? path.parent_path() : ".";
  const Handle opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // A folder may be closed to reading, and some file systems have no such operation.
  if (opened && ::fsync(opened.number()) != 0 && errno != EINVAL && errno != ENOTSUP) throw_file_error("sync", folder);
}

/// Renames over a regular file without what ext4 does then, which is to send the data to the disk. False if it can't.
bool swap_into_place(const std::string& draft, const Path& path) {
  struct stat old {};
  if (::lstat(path.c_str(), &old) != 0 || !S_ISREG(old.st_mode)) return false;
  if (::renameat2(AT_FDCWD, draft.c_str(), AT_FDCWD, path.c_str(), RENAME_EXCHANGE) != 0) return false;
  ::unlink(draft.c_str());
  return true;
}

}  // namespace

void make_private_folders(const Path& folder) {
  if (folder.empty() || ::access(folder.c_str(), F_OK) == 0) return;
  if (errno != ENOENT) throw_file_error("create", folder);
  make_private_folders(folder.parent_path());
  if (::mkdir(folder.c_str(), private_folder) != 0 && errno != EEXIST) throw_file_error("create", folder);
  sync_folder_of(folder);  // a durable file may come to lie in it
}

std::optional<std::string> read_file(const Path& path, size_t max_bytes) {
  const Handle file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  if (!file) throw_file_error("read", path);
  std::string content;
  read_pieces(file, path, [&](std::string_view piece) {
    if (content.size() + piece.size() > max_bytes) {
      throw Error(Status::too_large, fmt::format("{} is larger than {} bytes", to_utf8(path), max_bytes))
          .at(Stage::config);
    }
    content += piece;
  });
  return content;
}

void stream_file(const Path& path, const std::function<void(std::string_view)>& take) {
  const Handle file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) throw_file_error("read", path);
  read_pieces(file, path, take);
}

void replace_file(const Path& path, std::string_view content, bool durable, const Path& backup) {
  make_private_folders(path.parent_path());
  std::string draft = to_utf8(path) + ".draft-XXXXXX";
  const Handle file(::mkostemp(draft.data(), O_CLOEXEC));
  if (!file) throw_file_error("write", path);
  try {
    write_all(file, path, content);
    if (durable && ::fsync(file.number()) != 0) throw_file_error("write", path);
    if (!backup.empty()) move_file(path, backup);
    if (!durable && swap_into_place(draft, path)) return;
    if (::rename(draft.c_str(), path.c_str()) != 0) throw_file_error("write", path);
  } catch (const Error&) {
    ::unlink(draft.c_str());
    throw;
  }
  if (durable) sync_folder_of(path);
}

std::error_code write_new_file(const Path& path, std::string_view content) {
  std::FILE* file = std::fopen(path.c_str(), "wbx");
  if (!file) return last_error();
  const bool written = std::fwrite(content.data(), 1, content.size(), file) == content.size();
  if (std::fclose(file) == 0 && written) return {};
  const std::error_code failure = last_error();
  ::unlink(path.c_str());
  return failure;
}

ReservedFile::ReservedFile(Path path, size_t bytes) : path_(std::move(path)), spare_(spare_of(path_)) {
  const Handle file = open_private(spare_, O_WRONLY);
  try {
    write_all(file, path_, std::string(bytes, ' '));
    if (::fsync(file.number()) != 0) throw_file_error("write", path_);  // NFS reports a full disk only now
  } catch (const Error&) {
    ::unlink(spare_.c_str());
    throw;
  }
}

ReservedFile::~ReservedFile() { ::unlink(spare_.c_str()); }

void ReservedFile::replace(std::string_view content) {
  const Handle file = open_private(spare_, O_WRONLY);
  overwrite(file, path_, content);
  if (::ftruncate(file.number(), static_cast<off_t>(content.size())) != 0 || ::fsync(file.number()) != 0 ||
      ::rename(spare_.c_str(), path_.c_str()) != 0) {
    throw_file_error("write", path_);
  }
  sync_folder_of(path_);
}

void move_file(const Path& from, const Path& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) throw_file_error("move", from);
}

bool remove_file(const Path& path) {
  const bool was_there = ::unlink(path.c_str()) == 0;
  if (!was_there && errno != ENOENT) throw_file_error("remove", path);
  if (was_there) sync_folder_of(path);
  return was_there;
}

size_t append_to_file(const Path& path, std::string_view content) {
  const Handle file = open_private(path, O_WRONLY | O_APPEND);
  append_whole(file, path, content, ::lseek(file.number(), 0, SEEK_END));
  return static_cast<size_t>(std::max<off_t>(0, ::lseek(file.number(), 0, SEEK_CUR)));
}

std::error_code exchange_folders(const Path& one, const Path& other) {
  const bool is_done = ::renameat2(AT_FDCWD, one.c_str(), AT_FDCWD, other.c_str(), RENAME_EXCHANGE) == 0;
  return is_done ? std::error_code() : last_error();
}

// One who may only read takes locks too. NFS wants the file open for writing, so that comes first.
Handle open_lock(const Path& path) {
  const bool is_read_only = ::access(path.c_str(), W_OK) != 0 && forbids_writing(errno);
  return open_private(path, is_read_only ? O_RDONLY : O_RDWR);
}

bool try_lock(const Handle& lock, const Path& path) {
  if (::flock(lock.number(), LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK && errno != EINTR) throw_file_error("lock", path);
  return false;
}

// Closing alone would leave the lock with a child that has just been forked.
void unlock(const Handle& lock) { ::flock(lock.number(), LOCK_UN); }

std::optional<FileIdentity> identity_of(const Path& path) {
  struct stat info {};
  return ::stat(path.c_str(), &info) == 0 ? std::optional(identity_in(info)) : std::nullopt;
}

std::optional<FileIdentity> identity_of(const Handle& file) {
  struct stat info {};
  return ::fstat(file.number(), &info) == 0 ? std::optional(identity_in(info)) : std::nullopt;
}

std::optional<size_t> AppendFile::refresh() {
  struct stat info {};
  const bool exists = ::stat(path_.c_str(), &info) == 0;
  if (!file_ || !exists || identity_in(info) != identity_) {
    file_.close();
    file_ = try_open_private(path_, O_WRONLY | O_APPEND);
    const bool lacks_reader = !file_ && errno == ENXIO && S_ISFIFO(info.st_mode);
    if (!lacks_reader && (!file_ || ::fstat(file_.number(), &info) != 0)) throw_file_error("write", path_);
    identity_ = identity_in(info);
  }
  return size_ = S_ISREG(info.st_mode) ? std::optional(static_cast<size_t>(info.st_size)) : std::nullopt;
}

size_t AppendFile::append(std::string_view content) {
  if (size_) {
    append_whole(file_, path_, content, static_cast<off_t>(*size_));
    return content.size();
  }
  if (!file_) return 0;
  // Closed after each write, since a write to a pipe whose reader has left since would raise SIGPIPE.
  const Handle stream = std::move(file_);
  const ssize_t count = ::write(stream.number(), content.data(), content.size());
  if (count < 0 && errno != EAGAIN && errno != EINTR && errno != EPIPE) throw_file_error("write", path_);
  return static_cast<size_t>(std::max<ssize_t>(count, 0));
}

std::optional<FileStamp> file_stamp(const Path& path) {
  struct stat info {};
  if (::stat(path.c_str(), &info) != 0 || !S_ISREG(info.st_mode)) return std::nullopt;
  constexpr time_t coarsest_tick_seconds = 2;
  return FileStamp{fmt::format("{}:{}:{}:{}.{}:{}.{}", info.st_dev, info.st_ino, info.st_size, info.st_mtim.tv_sec,
                               info.st_mtim.tv_nsec, info.st_ctim.tv_sec, info.st_ctim.tv_nsec),
                   std::time(nullptr) - info.st_ctim.tv_sec >= coarsest_tick_seconds};
}

bool is_executable(const Path& path) { return file_stamp(path) && ::access(path.c_str(), X_OK) == 0; }

}  // namespace tenon::os
