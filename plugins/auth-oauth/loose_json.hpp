// Lenient readers for the members of a provider's JSON, which often have another type than the standard gives them.
#pragma once

#include <optional>
#include <string>
#include <tenon/json.hpp>
#include <vector>

namespace tenon::oauth {

/// A string, or a number as it was written.
inline std::string loose_text(json::View value) { return value.is_number() ? std::string(value.raw()) : value.text(); }

/// A number, which may be in a string.
inline std::optional<double> loose_number(json::View value) {
  const std::string text = loose_text(value);
  return json::View(text).number();
}

/// The strings of a list, or one string.
inline std::vector<std::string> loose_texts(json::View value) {
  return value.is_string() && !value.text().empty() ? std::vector{value.text()} : value.texts();
}

}  // namespace tenon::oauth
