#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace tenon {

/// A DiskCache is a key-value cache on disk, for texts that are slow to compute and safe to lose. Each entry has its
/// own file, so processes need no lock. No method throws: an entry that can't be read or written is a miss.
class DiskCache {
 public:
  DiskCache(std::filesystem::path folder, bool writable) : folder_(std::move(folder)), writable_(writable) {}

  std::optional<std::string> get(std::string_view key) const;
  void put(std::string_view key, std::string_view value, std::chrono::seconds lifetime) const;
  void erase(std::string_view key) const;

 private:
  std::filesystem::path file_for(std::string_view key) const;
  void evict_oldest() const;

  std::filesystem::path folder_;
  bool writable_;
};

}  // namespace tenon
