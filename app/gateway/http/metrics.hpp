// Prometheus's text format, version 0.0.4.
#pragma once

#include <map>

#include "gateway/http/health.hpp"

namespace tenon::gateway {

inline constexpr std::string_view metrics_media_type = "text/plain; version=0.0.4; charset=utf-8";

/// How many requests the door has turned away, by reason.
using RefusalCounts = std::map<std::string_view, uint64_t>;

std::string metrics_text(const Stats& stats, const Health& health, const RefusalCounts& refusals);

}  // namespace tenon::gateway
