// A trust screen as `show` and `plugins show` print it.
#pragma once

#include <string>
#include <tenon/json.hpp>
#include <tenon/trust.hpp>

namespace tenon::cli {

json::Object screen_json(const TrustScreen& screen);

std::string screen_with_grant(const TrustScreen& screen);

}  // namespace tenon::cli
