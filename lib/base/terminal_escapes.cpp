#include "base/terminal_escapes.hpp"

#include <algorithm>

namespace tenon {

size_t escape_sequence_length(std::string_view text) {
  const auto skip = [&](size_t at, char low, char high) {
    while (at < text.size() && text[at] >= low && text[at] <= high) ++at;
    return at;
  };
  const auto with_final_byte = [&](size_t at) { return std::min(at + 1, skip(at, '0', '~')); };
  if (text.size() < 2) return 1;
  if (text[1] == '[') return with_final_byte(skip(2, ' ', '?'));
  if (std::string_view("]PX^_").find(text[1]) == std::string_view::npos) return with_final_byte(skip(1, ' ', '/'));
  const size_t end = text.find_first_of("\a\x1b\n", 2);
  if (end == std::string_view::npos || text[end] == '\n') return 2;
  if (text[end] == '\a') return end + 1;
  return text.substr(end).starts_with("\x1b\\") ? end + 2 : 2;
}

}  // namespace tenon
