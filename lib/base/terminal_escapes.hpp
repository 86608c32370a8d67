#pragma once

#include <string_view>

namespace tenon {

/// The length of the terminal sequence that starts `text` with its ESC. One that never ends is just its
/// opening, so that it can hide nothing.
size_t escape_sequence_length(std::string_view text);

}  // namespace tenon
