#include "gateway/request_stats.hpp"

#include <algorithm>

namespace tenon::gateway {

Clock::time_point RequestStats::begin() {
  in_flight_.fetch_add(1, std::memory_order_relaxed);
  return Clock::now();
}

void RequestStats::end(std::string_view method, Outcome outcome, Clock::time_point began) {
  in_flight_.fetch_sub(1, std::memory_order_relaxed);
  const auto row = static_cast<size_t>(std::find(methods.begin(), methods.end() - 1, method) - methods.begin());
  requests_[row][static_cast<size_t>(outcome)].fetch_add(1, std::memory_order_relaxed);
  if (method == "subscriptions/listen") return;  // it lasts as long as the client likes

  const auto took = std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - began);
  const auto& bounds = Stats::latency_bounds;
  const auto* bound = std::lower_bound(bounds.begin(), bounds.end(), std::chrono::duration<double>(took).count());
  latencies_[static_cast<size_t>(bound - bounds.begin())].fetch_add(1, std::memory_order_relaxed);
  microseconds_.fetch_add(static_cast<uint64_t>(took.count()), std::memory_order_relaxed);
}

Stats RequestStats::read() const {
  Stats stats;
  for (size_t row = 0; row < methods.size(); ++row) {
    for (size_t column = 0; column < outcomes.size(); ++column) {
      if (const uint64_t count = requests_[row][column])
        stats.requests.push_back({methods[row], outcomes[column], count});
    }
  }
  std::copy(latencies_.begin(), latencies_.end(), stats.latency_counts.begin());
  stats.latency_seconds = static_cast<double>(microseconds_) / std::micro::den;
  stats.in_flight = in_flight_;
  return stats;
}

}  // namespace tenon::gateway
