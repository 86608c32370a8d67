// Who gives way when a limit on sessions or on a server's processes is reached.
#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace tenon {

/// A client that holds one of a limited number of places.
struct SlotUsage {
  std::string user;
  /// How long it has given no sign of being there. Zero: it is there, and keeps its place.
  std::chrono::steady_clock::duration idle{};
};

/// A second base for a Relay::client that may leave without saying so. At `limits.max_instances`,
/// a process of its own is then stopped to make room, if choose_evicted() picks it.
class Evictable {
 public:
  Evictable() = default;
  Evictable(const Evictable&) = delete;
  Evictable& operator=(const Evictable&) = delete;
  virtual ~Evictable() = default;

  /// Must not block.
  virtual SlotUsage slot_usage() const = 0;
};

/// The index of the one that gives way to a new client of `user`: the longest idle of the user who holds most.
/// Another user gives way only if that leaves it at least as many places as `user`.
inline std::optional<size_t> choose_evicted(std::span<const SlotUsage> holders, std::string_view user) {
  std::map<std::string_view, size_t> places;
  for (const SlotUsage& holder : holders) ++places[holder.user];
  const size_t wanted = places[user] + 1;
  const auto rank = [&](const SlotUsage& holder) { return std::pair(places[holder.user], holder.idle); };

  std::optional<size_t> chosen;
  for (size_t index = 0; index < holders.size(); ++index) {
    const SlotUsage& holder = holders[index];
    const bool may_go = holder.idle.count() > 0 && (holder.user == user || places[holder.user] > wanted);
    if (may_go && (!chosen || rank(holder) > rank(holders[*chosen]))) chosen = index;
  }
  return chosen;
}

}  // namespace tenon
