// Counts requests, without a lock.
#pragma once

#include <atomic>

#include "gateway/gateway.hpp"
#include "gateway/threads.hpp"

namespace tenon::gateway {

class RequestStats {
 public:
  enum class Outcome { ok, error, cancelled };

  Clock::time_point begin();
  void end(std::string_view method, Outcome outcome, Clock::time_point began);

  /// All but the sessions.
  Stats read() const;

 private:
  // A fixed set, so that no client can make the metrics grow.
  static constexpr auto methods = std::to_array<std::string_view>(
      {"tools/call", "tools/list", "prompts/get", "prompts/list", "resources/read", "resources/list",
       "resources/templates/list", "resources/subscribe", "resources/unsubscribe", "subscriptions/listen",
       "completion/complete", "logging/setLevel", "initialize", "server/discover", "ping", "other"});
  static constexpr auto outcomes = std::to_array<std::string_view>({"ok", "error", "cancelled"});

  using Counter = std::atomic<uint64_t>;

  std::array<std::array<Counter, outcomes.size()>, methods.size()> requests_{};
  std::array<Counter, Stats::latency_bounds.size() + 1> latencies_{};
  Counter microseconds_ = 0;
  Counter in_flight_ = 0;
};

}  // namespace tenon::gateway
