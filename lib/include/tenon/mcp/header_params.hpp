// x-mcp-header: arguments that a tool wants repeated in HTTP headers.
#pragma once

#include <string>
#include <tenon/bridge.hpp>
#include <tenon/export.hpp>
#include <tenon/json.hpp>
#include <vector>

namespace tenon::mcp {

struct HeaderParam {
  std::string name;               ///< Follows `Mcp-Param-`.
  std::vector<std::string> path;  ///< Property names, from the arguments' root.
};

/// Throws Status::protocol, with the reason, if an annotation breaks the rules.
TENON_API std::vector<HeaderParam> header_params_of(json::View input_schema);

/// The values, not yet encoded. A missing or null argument gives none.
TENON_API Pairs header_values(const std::vector<HeaderParam>& params, json::View arguments);

}  // namespace tenon::mcp
