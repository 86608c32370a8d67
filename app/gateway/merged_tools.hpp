// The merged tools as a model gets them, in whichever mode they are offered.
#pragma once

#include "gateway/request.hpp"

namespace tenon::gateway {

/// The definition of a tool or prompt. `execution` is about tasks, which the gateway waits for itself.
template <class Named>
std::string under_wire_name(const Named& item) {
  return json::Object()
      .add("name", item.wire_name)
      .add_members(json::View(item.definition), {"name", "execution"})
      .take();
}

RequestOptions lookup_options(const Request& request, Freshness freshness);

/// Empty if none are known. Starts nothing.
std::string stored_instructions(const Request& request, const std::string& source);

/// Throws only what the protocol has an error for. Any other failure is a result, which a model gets to see.
std::string call_merged_tool(const Request& request, const std::string& name, json::View arguments,
                             RequestOptions& options);

}  // namespace tenon::gateway
