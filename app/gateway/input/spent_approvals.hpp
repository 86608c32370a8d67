// The record of the approvals that have been used.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <string>

namespace tenon::gateway {

/// SpentApprovals has one file for each used approval, which holds `{version, expires}`. Only one process can create a
/// file, so gateways can share the folder without a lock. Times are in milliseconds since 1970. Thread-safe.
class SpentApprovals {
 public:
  explicit SpentApprovals(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Records the use, and waits for the disk. Returns false if it has been recorded before. Throws if it can't be
  /// recorded. `id` must be fit for a file's name.
  bool spend(const std::string& id, int64_t expires, int64_t now);

 private:
  void remove_expired(int64_t now) const;

  const std::filesystem::path folder_;
  std::atomic<int64_t> swept_at_ = 0;
};

}  // namespace tenon::gateway
