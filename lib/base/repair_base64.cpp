#include <algorithm>
#include <string>
#include <tenon/base64.hpp>
#include <tenon/repair_base64.hpp>

namespace tenon {
namespace {

bool is_standard_base64(std::string_view text) {
  const size_t padding = text.ends_with("==") ? 2 : text.ends_with('=');
  return text.size() % 4 == 0 &&
         std::ranges::all_of(text.substr(0, text.size() - padding), [](char c) { return base64_digit(c) >= 0; });
}

}  // namespace

json::Edit repair_base64(json::View data) {
  if (!data.is_string()) return json::Edit::remove();
  if (is_standard_base64(data.raw().substr(1, data.raw().size() - 2))) return {};
  std::string text = data.text();
  constexpr std::string_view marker = ";base64,";
  if (const size_t at = text.find(marker); text.starts_with("data:") && at != std::string::npos)
    text.erase(0, at + marker.size());
  std::erase_if(text, [](char c) { return c == '\n' || c == '\r'; });
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  text.erase(text.find_last_not_of('=') + 1);
  text.append((4 - text.size() % 4) % 4, '=');
  return is_standard_base64(text) ? json::Edit::to('"' + text + '"') : json::Edit::remove();
}

}  // namespace tenon
