#include "base/file_watch.hpp"

#include <thread>

#include "os/files.hpp"

namespace tenon {
namespace {

std::string current_stamp_of(const std::filesystem::path& path) {
  std::error_code missing;
  if (const std::optional<os::FileStamp> stamp = os::file_stamp(path)) return stamp->text;
  if (!std::filesystem::is_directory(path, missing)) return {};
  return std::to_string(std::filesystem::last_write_time(path, missing).time_since_epoch().count());
}

}  // namespace

FileWatch::FileWatch(const std::vector<std::filesystem::path>& paths, FileWatch* earlier) {
  for (const std::filesystem::path& path : paths) stamps_[path] = current_stamp_of(path);
  if (!earlier) return;
  const MutexLock lock(earlier->mutex_);
  for (auto& [path, stamp] : stamps_) {
    if (const auto found = earlier->stamps_.find(path); found != earlier->stamps_.end()) stamp = found->second;
  }
}

bool FileWatch::refresh_stamps() {
  bool differs = false;
  for (auto& [path, stamp] : stamps_) {
    const std::string before = std::exchange(stamp, current_stamp_of(path));
    differs = differs || before != stamp;
  }
  return differs;
}

bool FileWatch::has_changed() {
  // An editor may empty a file before it fills it, and an empty config is a valid one.
  constexpr Millis quiet_time(25);
  constexpr int most_waits = 8;
  const MutexLock lock(mutex_);
  int waits = 0;
  for (; waits < most_waits && refresh_stamps(); ++waits) std::this_thread::sleep_for(quiet_time);
  return waits > 0;
}

}  // namespace tenon
