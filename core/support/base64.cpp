#include <algorithm>
#include <array>
#include <string>
#include <tenon/base64.hpp>

namespace tenon {
namespace {

constexpr auto base64_digits = [] {
  std::array<bool, 256> is_digit{};
  for (const char c : std::string_view("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"))
    is_digit[static_cast<unsigned char>(c)] = true;
  return is_digit;
}();

bool is_standard_base64(std::string_view text) {
  const size_t padding = text.ends_with("==") ? 2 : text.ends_with('=');
  return text.size() % 4 == 0 &&
         std::ranges::all_of(text.substr(0, text.size() - padding), [](unsigned char c) { return base64_digits[c]; });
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
