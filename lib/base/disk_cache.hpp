#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace tenon {

/// Texts that are slow to come by and safe to lose. One file for each, so processes need no lock.
/// Nothing here throws: what can't be read or written is a miss.
class DiskCache {
 public:
  DiskCache(std::filesystem::path folder, bool writable) : folder_(std::move(folder)), writable_(writable) {}

  std::optional<std::string> get(std::string_view key) const;
  void put(std::string_view key, std::string_view value, std::chrono::seconds lifetime) const;
  void erase(std::string_view key) const;

 private:
  std::filesystem::path file_for(std::string_view key) const;
  void keep_within_bounds() const;

  std::filesystem::path folder_;
  bool writable_;
};

}  // namespace tenon
