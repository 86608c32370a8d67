#include "mcp/salvage.hpp"

#include <algorithm>
#include <tenon/json.hpp>

namespace tenon::mcp {
namespace {

bool is_control_character(char c) { return static_cast<unsigned char>(c) < ' '; }

/// `text` from its first byte that is no blank, control character, byte order mark or terminal control sequence.
std::string_view without_padding(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  for (;;) {
    if (text.starts_with("\x1B[")) {
      const size_t final_byte = std::min(text.find_first_not_of("0123456789;?", 2), text.size() - 1);
      text.remove_prefix(final_byte + 1);
    } else if (text.starts_with(byte_order_mark)) {
      text.remove_prefix(byte_order_mark.size());
    } else if (text.starts_with(' ') || (!text.empty() && is_control_character(text.front()))) {
      text.remove_prefix(1);
    } else {
      return text;
    }
  }
}

/// Moves the string literal that `text` starts with to `out`.
void move_string_literal(std::string_view& text, std::string& out) {
  out += '"';
  size_t at = 1;
  for (bool escaped = false, closed = false; at < text.size() && !closed; ++at) {
    const char c = text[at];
    if (is_control_character(c) && !escaped) {
      json::detail::append_escape(out, static_cast<unsigned char>(c));
    } else {
      out += c;
    }
    closed = c == '"' && !escaped;
    escaped = c == '\\' && !escaped;
  }
  text.remove_prefix(at);
}

/// The length of the word with which Python writes a number that JSON lacks, or 0.
size_t non_finite_length(std::string_view text) {
  for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
    if (text.starts_with(word)) return word.size();
  }
  return 0;
}

/// Takes the object or array that `text` starts with off it.
std::string take_container(std::string_view& text) {
  std::string out;
  size_t depth = 0;
  do {
    const char c = text.front();
    if (c == '"') {
      move_string_literal(text, out);
    } else if (const size_t length = non_finite_length(text); length > 0) {
      out += "null";
      text.remove_prefix(length);
    } else {
      if (c == '{' || c == '[') ++depth;
      if (c == '}' || c == ']') --depth;
      out += c;
      text.remove_prefix(1);
    }
  } while (depth > 0 && !text.empty());
  return out;
}

}  // namespace

std::vector<std::string> salvage_messages(std::string_view text, size_t max_depth) {
  constexpr size_t most_messages = 4096;
  std::vector<std::string> messages;
  for (text = without_padding(text); !text.empty(); text = without_padding(text)) {
    if ((!text.starts_with('{') && !text.starts_with('[')) || messages.size() == most_messages) return {};
    if (!json::is_valid(messages.emplace_back(take_container(text)), max_depth)) return {};
  }
  return messages;
}

}  // namespace tenon::mcp
