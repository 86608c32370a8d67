#pragma once

#include <algorithm>
#include <string>
#include <tenon/json/builder.hpp>

namespace tenon::json {

/// The same text for the same value, whatever its order of keys, blanks and escapes.
inline std::string canonical(View value) {
  if (value.is_string()) return quote(value.text());
  if (value.is_array()) {
    Array items;
    value.each_item([&](View item) {
      const std::string text = canonical(item);
      items.add(View(text));
    });
    return items.take();
  }
  if (!value.is_object()) return std::string(value.raw());
  std::vector<Member> members = value.members();
  std::stable_sort(members.begin(), members.end(), [](const auto& a, const auto& b) { return a.name < b.name; });
  Object sorted;
  for (const auto& [name, member] : members) {
    const std::string text = canonical(member);
    sorted.add(name, View(text));
  }
  return sorted.take();
}

}  // namespace tenon::json
