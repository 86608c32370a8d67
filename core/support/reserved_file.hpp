#pragma once

#include <filesystem>
#include <string_view>

namespace tenon::files {

/// Disk space that is set aside for a file's next content, so that a disk which fills up meanwhile can't refuse it.
/// The caller keeps others from reserving for the same path at the same time.
class ReservedFile {
 public:
  /// Throws if there is no room for `bytes`.
  ReservedFile(std::filesystem::path path, size_t bytes);
  /// Gives the space back, unless it was used.
  ~ReservedFile();
  ReservedFile(const ReservedFile&) = delete;
  ReservedFile& operator=(const ReservedFile&) = delete;

  /// Where the space for `path` is held. A process that is killed leaves this file behind.
  static std::filesystem::path spare_of(const std::filesystem::path& path) { return path.string() + ".spare"; }

  const std::filesystem::path& path() const { return path_; }

  /// As a durable files::replace. It can be called once.
  void replace(std::string_view content);

 private:
  const std::filesystem::path path_;
  const std::filesystem::path spare_;
};

}  // namespace tenon::files
