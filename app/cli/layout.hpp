// Arranging text for a person.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tenon::cli {

using Rows = std::vector<std::vector<std::string>>;

/// Aligned columns. Cells may come from anyone: each goes through one_line().
std::string columns(const Rows& rows, std::string_view indent = {});

/// `text` made printable, with spaces for its line breaks and tabs.
std::string one_line(std::string_view text);

/// `text` made printable, with each line indented and ended.
std::string indented(std::string_view text, std::string_view indent);

/// "1 tool", "2 tools".
std::string counted(size_t count, std::string_view noun);

std::string joined(const std::vector<std::string>& parts, std::string_view separator);

/// Without blanks at either end.
std::string_view trimmed(std::string_view text);

/// With ASCII letters in lower case.
std::string lowered(std::string_view text);

}  // namespace tenon::cli
