// `tenon_status`: how a model learns why tools are missing, and what its user can do.
#pragma once

#include <tenon/host.hpp>

namespace tenon::gateway {

inline constexpr std::string_view status_tool_name = "tenon_status";

std::string status_tool_definition();

/// An array of {server, state, cause, hint, signInUrl}.
json::Array describe_failures(const std::vector<Error>& failures);

/// `failures` are those of a listing of tools. `config_failure` is a broken edit.
CallResult status_report(const std::vector<ServerActivity>& sources, const std::vector<Error>& failures,
                         const std::optional<Error>& config_failure);

}  // namespace tenon::gateway
