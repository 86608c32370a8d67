// Conversions of a JSON value to the type that it was meant to have. Each function keeps a value of that type, converts
// one whose meaning is clear, and removes any other.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <tenon/http_syntax.hpp>
#include <tenon/json/edit.hpp>

namespace tenon::json {

/// Whether it is `[]` or `{}`, which PHP and Lua can't tell apart.
inline bool is_empty_container(View value) {
  return (value.is_array() || value.is_object()) &&
         value.raw().find_first_not_of(" \t\r\n", 1) == value.raw().size() - 1;
}

inline Edit as_string(View value) {
  if (value.is_string()) return {};
  return value.is_number() ? Edit::to(quote(value.raw())) : Edit::remove();
}

inline Edit as_boolean(View value) {
  if (value.is_bool()) return {};
  const std::string word = value.text(value.raw());
  if (word == "1" || equal_ignoring_case(word, "true")) return Edit::to("true");
  return word == "0" || equal_ignoring_case(word, "false") ? Edit::to("false") : Edit::remove();
}

/// One that a double can hold.
inline Edit as_number(View value) {
  if (value.number()) return {};
  const std::string text = value.text();
  return View(text).number() && is_valid(text) ? Edit::to(std::string(View(text).raw())) : Edit::remove();
}

/// One that JavaScript holds exactly.
inline Edit as_integer(View value) {
  return as_number(value).then(value, [](View digits) {
    constexpr double largest_safe_integer = 9007199254740991.0;
    const double number = digits.number().value_or(0);
    return number == std::trunc(number) && std::abs(number) <= largest_safe_integer ? Edit() : Edit::remove();
  });
}

inline Edit as_object(View value) {
  if (value.is_object()) return {};
  return is_empty_container(value) ? Edit::to("{}") : Edit::remove();
}

/// An object whose keys are all numbers is PHP's array with gaps. Any other value stands for an array of one.
inline Edit as_array(View value) {
  if (value.is_array()) return {};
  if (!value) return Edit::remove();
  bool is_indexed = value.is_object();
  Array items;
  value.each_member([&](View key, View item) {
    const std::string index = key.text();
    is_indexed = is_indexed && View(index).integer();
    if (is_indexed) items.add(item);
  });
  return Edit::to(is_indexed ? items.take() : Array().add(value).take());
}

}  // namespace tenon::json
