#pragma once

#include <memory>

#include "catalog/tool_set.hpp"
#include "guard/pins.hpp"
#include "host/servers/server_log.hpp"
#include "host/setup/context.hpp"

namespace tenon {

/// Puts a listing through the server's filter and pins, and reports what they find to `log`.
/// That is null for a listing from the cache, which may be old, and so is neither reported nor pinned.
std::shared_ptr<const catalog::ToolSet> vet_tools(std::vector<std::string> definitions, const config::Server& entry,
                                                  const guard::Pins& pins, const Context& context, ServerLog* log);

}  // namespace tenon
