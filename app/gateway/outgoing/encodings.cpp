#include "gateway/outgoing/encodings.hpp"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace tenon::gateway::outgoing {
namespace {

/// Whether `text` has `form` at that place. A 0 in the form stands for any digit.
bool has_form(std::string_view text, size_t at, std::string_view form) {
  return text.size() >= at + form.size() &&
         std::ranges::equal(text.substr(at, form.size()), form,
                            [](char c, char wanted) { return wanted == '0' ? c >= '0' && c <= '9' : c == wanted; });
}

size_t ascii_length(std::string_view text) {
  constexpr uint64_t high_bits = 0x8080808080808080U;
  size_t at = 0;
  for (uint64_t word = 0; at + sizeof word <= text.size(); at += sizeof word) {
    std::memcpy(&word, text.data() + at, sizeof word);
    if ((word & high_bits) != 0) break;
  }
  while (at < text.size() && static_cast<unsigned char>(text[at]) < 0x80U) ++at;
  return at;
}

size_t utf8_length(std::string_view text) {
  size_t at = 0;
  while ((at += ascii_length(text.substr(at))) < text.size()) {
    rapidjson::MemoryStream input(text.data() + at, text.size() - at);
    unsigned code = 0;
    if (!rapidjson::UTF8<>::Decode(input, &code)) break;
    at += input.Tell();
  }
  return at;
}

}  // namespace

json::Edit repair_timestamp(json::View value) {
  constexpr size_t end_of_date = 10;
  constexpr size_t end_of_minutes = 16;
  constexpr size_t end_of_seconds = 19;
  std::string text = value.text();
  if (text.size() <= end_of_minutes) return json::Edit::remove();
  if (text[end_of_date] == ' ' || text[end_of_date] == 't') text[end_of_date] = 'T';
  if (text[end_of_minutes] != ':') text.insert(end_of_minutes, ":00");
  if (text.back() == 'z') text.back() = 'Z';
  if (!has_form(text, 0, "0000-00-00T00:00:00")) return json::Edit::remove();

  const size_t zone =
      has_form(text, end_of_seconds, ".0") ? text.find_first_not_of("0123456789", end_of_seconds + 1) : end_of_seconds;
  if (zone >= text.size()) return json::Edit::remove();
  if (text.size() == zone + 3) text += "00";
  if (text.size() == zone + 5) text.insert(zone + 3, ":");
  const auto field = [&](size_t at) { return (text[at] - '0') * 10 + (text[at + 1] - '0'); };
  const auto is_time = [&](size_t at) { return has_form(text, at, "00:00") && field(at) < 24 && field(at + 3) < 60; };
  const bool has_offset = (text[zone] == '+' || text[zone] == '-') && text.size() == zone + 6 && is_time(zone + 1);
  const auto date = std::chrono::year(field(0) * 100 + field(2)) / field(5) / field(8);
  if (!date.ok() || !is_time(end_of_date + 1) || field(end_of_minutes + 1) >= 60 ||
      (!has_offset && text.substr(zone) != "Z"))
    return json::Edit::remove();
  return value.is(text) ? json::Edit() : json::Edit::to(json::quote(text));
}

std::string as_utf8(std::string text) {
  std::string repaired;
  std::string_view rest = text;
  for (size_t valid = utf8_length(rest); valid < rest.size(); valid = utf8_length(rest)) {
    repaired.append(rest.substr(0, valid)).append("\uFFFD");
    rest.remove_prefix(valid + 1);
  }
  if (repaired.empty()) return text;
  return repaired.append(rest);
}

}  // namespace tenon::gateway::outgoing
