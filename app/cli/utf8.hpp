#pragma once

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <string>
#include <string_view>

namespace tenon::cli {

/// Calls `visit(unsigned code, string_view bytes)` for each character, and for each stray byte as U+FFFD.
/// Returns whether there was no stray byte.
template <class Visit>
bool each_character(std::string_view text, Visit&& visit) {
  bool valid = true;
  while (!text.empty()) {
    rapidjson::MemoryStream input(text.data(), text.size());
    unsigned code = 0;
    const bool decoded = rapidjson::UTF8<>::Decode(input, &code);
    visit(decoded ? code : 0xfffd, decoded ? text.substr(0, input.Tell()) : "\uFFFD");
    text.remove_prefix(decoded ? input.Tell() : 1);
    valid = valid && decoded;
  }
  return valid;
}

/// Whether this is UTF-8 with no NUL.
inline bool is_text(std::string_view text) {
  return text.find('\0') == std::string_view::npos && each_character(text, [](unsigned, std::string_view) {});
}

inline std::string as_valid_utf8(std::string_view text) {
  std::string valid;
  each_character(text, [&](unsigned /*code*/, std::string_view bytes) { valid += bytes; });
  return valid;
}

}  // namespace tenon::cli
