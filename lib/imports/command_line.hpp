#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tenon::config {

/// Splits at blanks outside quotes. No shell is involved.
std::vector<std::string> command_words(std::string_view line);

}  // namespace tenon::config
