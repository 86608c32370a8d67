#include "catalog/schema/document.hpp"

#include <algorithm>
#include <optional>
#include <tenon/percent_encoding.hpp>

namespace tenon::schema {
namespace {

/// Undoes the escapes of a URI and of a JSON Pointer.
std::optional<std::string> pointer_step(std::string_view text) {
  if (has_stray_percent(text)) return std::nullopt;
  std::string step;
  while (!text.empty()) {
    if (text.starts_with("~0") || text.starts_with("~1")) {
      step += text[1] == '0' ? '~' : '/';
      text.remove_prefix(2);
    } else {
      step += text[0];
      text.remove_prefix(1);
    }
  }
  return percent_decoded(step);
}

}  // namespace

const Document::Parts& Document::parts_of(json::View container) {
  const auto [entry, is_new] = index_.try_emplace(container.raw().data());
  Parts& parts = entry->second;
  if (!is_new) return parts;
  container.each_member([&](json::View key, json::View value) { parts[key.text()] = value; });
  container.each_item([&](json::View item) { parts.emplace(std::to_string(parts.size()), item); });
  return parts;
}

json::View Document::part(json::View container, std::string_view name) {
  const Parts& parts = parts_of(container);
  const auto found = parts.find(name);
  return found == parts.end() ? json::View() : found->second;
}

json::View Document::resolve(std::string_view reference) {
  if (!is_pointer(reference)) return {};
  json::View target = root_;
  for (reference.remove_prefix(1); !reference.empty();) {
    const size_t end = std::min(reference.find('/', 1), reference.size());
    const std::optional<std::string> step = pointer_step(reference.substr(1, end - 1));
    if (!step) return {};
    target = part(target, *step);
    reference.remove_prefix(end);
  }
  return target.is_object() || target.is_bool() ? target : json::View();
}

}  // namespace tenon::schema
