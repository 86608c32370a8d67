// The names that tools go by.
#pragma once

#include <string>
#include <string_view>
#include <tenon/catalog.hpp>

namespace tenon::catalog {

/// `source__tool` where that is legal, short and can't be read in two ways. Otherwise as much of it as
/// fits in `max_length`, with a hash of the real names.
std::string wire_name(const SourceName& source, std::string_view tool, size_t max_length);

/// What every wire name of `source` starts with.
std::string wire_prefix(const SourceName& source, size_t max_length);

}  // namespace tenon::catalog
