// The merged tools as a model gets them, in whichever mode they are offered.
#pragma once

#include "gateway/request.hpp"

namespace tenon::gateway {

/// The definition, as a client gets it.
std::string under_wire_name(const Tool& tool);
std::string under_wire_name(const Prompt& prompt);

RequestOptions lookup_options(const Request& request, Freshness freshness);

/// Throws only what the protocol has an error for. Any other failure is a result, which a model gets to see.
std::string call_merged_tool(const Request& request, const std::string& name, json::View arguments,
                             RequestOptions options);

}  // namespace tenon::gateway
