// Wire names: the names under which a model sees tools and prompts, such as `files__read_file`.
#pragma once

#include <string>
#include <string_view>
#include <tenon/catalog.hpp>

namespace tenon::naming {

/// `source__tool` where that is legal, short and can't be read in two ways. Otherwise as much of it as
/// fits in `max_length`, with a hash of the real names.
std::string wire_name(const SourceName& source, std::string_view tool, size_t max_length);

/// The wire name of `tool`, made anew if it is longer than `max_length`. It then has exactly that length.
std::string wire_name_within(const Tool& tool, size_t max_length);

/// Whether `tool` is its own wire name, given its plugin's `exact_tool_prefix`. Every other wire name
/// has `__` in it, so no plugin can take one of those.
bool is_exact_name(std::string_view tool, std::string_view exact_prefix, size_t max_length);

/// What every other wire name of `source` starts with.
std::string wire_prefix(const SourceName& source, size_t max_length);

}  // namespace tenon::naming
