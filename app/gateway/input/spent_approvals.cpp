#include "gateway/input/spent_approvals.hpp"

#include <fmt/core.h>

#include <tenon/json.hpp>

#include "os/files.hpp"

namespace tenon::gateway {
namespace {

constexpr int64_t spent_approval_version = 1;
constexpr int64_t sweep_pause_ms = 60'000;
/// A record outlasts its state by this much, for a request that is under way and for clocks that differ.
constexpr int64_t expiry_margin_ms = 300'000;

/// False for a record that can't be read or understood.
bool is_expired_record(const std::filesystem::path& file, int64_t now) try {
  constexpr size_t longest_record = 1024;
  const std::string text = os::read_file(file, longest_record).value_or("");
  if (!json::is_valid(text) || json::View(text)["version"].integer() != spent_approval_version) return false;
  return json::View(text)["expires"].integer().value_or(now) < now - expiry_margin_ms;
} catch (const Error&) {
  return false;
}

}  // namespace

bool SpentApprovals::spend(const std::string& id, int64_t expires, int64_t now) {
  if (int64_t last = swept_at_; now - last >= sweep_pause_ms && swept_at_.compare_exchange_strong(last, now))
    remove_expired(now);

  const std::filesystem::path file = folder_ / os::to_path(id);
  const std::string record = json::Object().add("version", spent_approval_version).add("expires", expires).take();
  os::make_private_folders(folder_);
  std::error_code failure = os::write_new_file(file, record);
  if (failure == std::errc::file_exists) return false;
  if (failure)
    throw Error(Status::unavailable, fmt::format("cannot write {}: {}", os::to_utf8(file), failure.message()));
  try {
    os::replace_file(file, record, /*durable=*/true);  // the name is ours now, and this makes it private and lasting
  } catch (const std::exception&) {
    std::filesystem::remove(file, failure);  // the call does not run, so the approval is still good
    throw;
  }
  return true;
}

void SpentApprovals::remove_expired(int64_t now) const {
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(folder_, failure); entry != end(entry); entry.increment(failure)) {
    if (is_expired_record(entry->path(), now)) std::filesystem::remove(entry->path(), failure);
  }
}

}  // namespace tenon::gateway
