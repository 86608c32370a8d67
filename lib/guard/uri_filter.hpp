// Applies a Filter to URIs. A server may read many spellings as one resource, so a glob must hold for all of them.
#pragma once

#include <string>

#include "config/config.hpp"

namespace tenon::guard {

bool passes_uri_filter(const config::Filter& filter, const std::string& uri);

/// Returns whether a URI template, or the start of a URI, may lead to a resource that passes.
bool may_pass_uri_filter(const config::Filter& filter, const std::string& partial_uri);

}  // namespace tenon::guard
