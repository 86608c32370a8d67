#include "base/disk_cache.hpp"

#include <algorithm>
#include <ctime>
#include <tenon/digest.hpp>
#include <tenon/json.hpp>
#include <vector>

#include "base/files.hpp"
#include "os/path.hpp"

namespace tenon {
namespace {

constexpr int64_t cache_format_version = 1;
constexpr size_t max_cache_entry_bytes = size_t{256} << 20U;
constexpr size_t max_cache_entries = 4096;

}  // namespace

std::optional<std::string> DiskCache::get(std::string_view key) const {
  try {
    const std::string text = files::read(file_for(key), max_cache_entry_bytes).value_or("");
    const json::View entry(text);
    if (!json::is_valid(text) || entry["version"].integer() != cache_format_version) return std::nullopt;
    if (entry["expires"].integer().value_or(0) <= std::time(nullptr)) return std::nullopt;
    return entry["value"].text();
  } catch (const Error&) {
    return std::nullopt;
  }
}

void DiskCache::put(std::string_view key, std::string_view value, std::chrono::seconds lifetime) const {
  if (!writable_) return;
  try {
    const std::filesystem::path file = file_for(key);
    json::Object entry;
    entry.add("version", cache_format_version)
        .add("expires", std::time(nullptr) + lifetime.count())
        .add("value", value);
    files::replace(file, entry.raw(), /*durable=*/false);
    // Names are hashes, so this looks at the folder on one write in 256.
    if (os::to_utf8(file.filename()).starts_with("00")) evict_oldest();
  } catch (const std::exception&) {
    // A failed write only means that the next reader computes the value again.
  }
}

void DiskCache::erase(std::string_view key) const {
  std::error_code ignored;
  if (writable_) std::filesystem::remove(file_for(key), ignored);
}

std::filesystem::path DiskCache::file_for(std::string_view key) const {
  return folder_ / (os::to_path(sha256(key).substr(0, 40) + ".json"));
}

void DiskCache::evict_oldest() const {
  std::vector<std::pair<std::filesystem::file_time_type, std::filesystem::path>> entries;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    entries.emplace_back(entry.last_write_time(), entry.path());
  }
  std::sort(entries.rbegin(), entries.rend());
  for (size_t old = max_cache_entries; old < entries.size(); ++old) std::filesystem::remove(entries[old].second);
}

}  // namespace tenon
