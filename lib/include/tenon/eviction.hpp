// Eviction: choosing the client that loses its slot when a limit on sessions or on a server's processes is reached.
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

/// The user and the idle time of a client that holds one of a limited number of slots.
struct SlotUsage {
  std::string user;
  /// How long it has given no sign of being there. Zero: it is there, and keeps its slot.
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

/// Returns the index of the holder to evict for a new client of `user`: the longest idle of the user who holds most.
/// Another user's client is evicted only if that leaves that user at least as many slots as `user`.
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
