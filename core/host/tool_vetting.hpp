#pragma once

#include <memory>

#include "catalog/tool_set.hpp"
#include "guard/pins.hpp"
#include "host/context.hpp"

namespace tenon {

/// Puts a fresh listing through the server's filter and pins, and reports what they find.
std::shared_ptr<const catalog::ToolSet> vet_tools(catalog::Listing listing, const config::Server& entry,
                                                  const guard::Pins& pins, const Context& context, Endpoint endpoint);

}  // namespace tenon
