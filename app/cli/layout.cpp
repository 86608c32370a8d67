#include "cli/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <tenon/text.hpp>

namespace tenon::cli {

std::string columns(const Rows& rows, std::string_view indent) {
  constexpr size_t widest = 60;  // One long cell must not push all rows off the screen.
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::clamp(row[i].size(), widths[i], widest);
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i) line += fmt::format("{:{}}  ", one_line(row[i]), widths[i]);
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string one_line(std::string_view text) {
  std::string line = printable(text);
  std::ranges::replace(line, '\n', ' ');
  std::ranges::replace(line, '\t', ' ');
  return line;
}

std::string indented(std::string_view text, std::string_view indent) {
  const std::string clean = printable(text);
  std::string lines;
  for (size_t start = 0; start < clean.size();) {
    const size_t end = std::min(clean.find('\n', start), clean.size());
    if (end > start) lines.append(indent).append(clean, start, end - start);
    lines += '\n';
    start = end + 1;
  }
  return lines;
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::string lowered(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return lower;
}

}  // namespace tenon::cli
