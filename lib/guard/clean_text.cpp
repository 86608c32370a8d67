#include "guard/clean_text.hpp"

#include <utf8proc.h>

#include <array>
#include <tenon/http_syntax.hpp>
#include <tenon/json/scan.hpp>
#include <tenon/text.hpp>

#include "base/strings.hpp"

namespace tenon::guard {
namespace {

constexpr bool within(int32_t code, int32_t low, int32_t high) { return code >= low && code <= high; }

/// For each first byte, the length of its character if no character that starts so can be invisible; else 0.
constexpr auto harmless_lengths = [] {
  std::array<uint8_t, 256> lengths{};
  for (int byte = 0; byte < 256; ++byte) {
    uint8_t& length = lengths[static_cast<size_t>(byte)];
    if (within(byte, ' ', '~') || byte == '\n' || byte == '\t') length = 1;
    if (within(byte, 0xc3, 0xdf) && byte != 0xcd && byte != 0xd8) length = 2;
    if (within(byte, 0xe4, 0xec)) length = 3;
  }
  return lengths;
}();

size_t harmless_prefix(std::string_view text) {
  const auto byte = [&](size_t at) { return static_cast<unsigned char>(text[at]); };
  const auto continues = [&](size_t at) { return at < text.size() && (byte(at) & 0xc0U) == 0x80U; };
  size_t at = 0;
  while (at < text.size()) {
    // Kana are too common for the slow way. The one invisible character near them is U+3164, or E3 85 A4.
    const bool is_near_kana = byte(at) == 0xe3 && continues(at + 1) && byte(at + 1) != 0x85;
    const size_t length = is_near_kana ? 3 : harmless_lengths[byte(at)];
    if (length == 1) {
      ++at;
      at += json::detail::length_before(text.substr(at), [](auto c) { return c < ' ' || c > '~'; });
    } else if (length == 2 && continues(at + 1)) {
      at += 2;
    } else if (length == 3 && continues(at + 1) && continues(at + 2)) {
      at += 3;
    } else {
      break;
    }
  }
  return at;
}

/// Tag characters can spell any text unseen. These three flags are their only honest use.
size_t flag_sequence_length(std::string_view text) {
  static constexpr std::array<std::string_view, 3> flags{
      "\U0001F3F4\U000E0067\U000E0062\U000E0065\U000E006E\U000E0067\U000E007F",
      "\U0001F3F4\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F",
      "\U0001F3F4\U000E0067\U000E0062\U000E0077\U000E006C\U000E0073\U000E007F"};
  for (const std::string_view flag : flags) {
    if (text.starts_with(flag)) return flag.size();
  }
  return 0;
}

bool is_hidden_character(int32_t code) {
  if (code < 0xa0 || within(code, 0xe0000, 0xe0fff) || within(code, 0xfff0, 0xfffb) || code == 0x2065) return true;
  return utf8proc_get_property(code)->ignorable != 0;
}

/// An InvisibleCharacterFilter builds the cleaned text. It decides which invisible characters stay by what precedes
/// them.
class InvisibleCharacterFilter {
 public:
  explicit InvisibleCharacterFilter(size_t size) { clean_.reserve(size); }

  std::string take() { return std::move(clean_); }

  void keep(std::string_view visible) {
    clean_ += visible;
    after_ = static_cast<unsigned char>(visible.back()) >= 0x80 ? After::script : After::other;
  }

  /// Returns how many bytes of `text` it has dealt with.
  size_t examine(std::string_view text) {
    if (text[0] == '\x1b') return escape_sequence_length(text);
    int32_t code = 0;
    const auto decoded = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                          static_cast<utf8proc_ssize_t>(text.size()), &code);
    if (decoded <= 0) {
      keep("\uFFFD");
      return 1;
    }
    const size_t length = std::max(static_cast<size_t>(decoded), code == 0x1f3f4 ? flag_sequence_length(text) : 0);
    if (!is_hidden_character(code) || text.starts_with("\r\n")) {
      keep(text.substr(0, length));
    } else if (is_needed(code, text.substr(length))) {
      clean_ += text.substr(0, length);
      after_ = code == 0xfe0f ? After::emoji_selector : After::other;
    }
    return length;
  }

 private:
  enum class After { script, emoji_selector, other };

  bool is_needed(int32_t code, std::string_view next) const {
    if (code == 0x200d && after_ == After::emoji_selector) return true;
    if (code == 0xfe0f && next.starts_with("\u20E3") && !clean_.empty() &&
        contains(std::string_view("0123456789#*"), clean_.back()))
      return true;
    const bool is_joiner_or_mark = within(code, 0x200c, 0x200f) || code == 0x61c;
    const bool is_selector = within(code, 0xfe00, 0xfe0f) || within(code, 0x180b, 0x180f);
    if (within(code, 0xe0100, 0xe01ef)) return after_ == After::script && ends_with_ideograph();
    return after_ == After::script && (is_joiner_or_mark || is_selector);
  }

  bool ends_with_ideograph() const {
    const auto lead = [&](size_t back) {
      return clean_.size() < back ? 0 : static_cast<unsigned char>(clean_[clean_.size() - back]);
    };
    return within(lead(3), 0xe3, 0xe9) || (lead(4) == 0xf0 && lead(3) >= 0xa0);
  }

  std::string clean_;
  After after_ = After::other;
};

std::string cut(std::string text, size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  return excerpt(text, max_bytes);
}

/// `harmless` is harmless_prefix(text).
std::string without_invisibles(std::string_view text, size_t harmless) {
  InvisibleCharacterFilter filter(text.size());
  for (; !text.empty(); harmless = harmless_prefix(text)) {
    if (harmless > 0) filter.keep(text.substr(0, harmless));
    text.remove_prefix(harmless > 0 ? harmless : filter.examine(text));
  }
  return filter.take();
}

void append_clean(std::string& out, json::View value, size_t max_string_bytes) {
  if (value.is_string()) return json::append_quoted(out, cut(cleaned(value.text()), max_string_bytes));
  if (!value.is_array() && !value.is_object()) return json::append(out, value);
  out += value.raw().front();
  value.each_item([&](json::View item) {
    append_clean(out, item, max_string_bytes);
    out += ',';
  });
  value.each_member([&](json::View key, json::View member) {
    // A key that cleaning would change is spelled out, or it could become another member's.
    std::string name = key.text();
    if (cleaned(name) != name) name = cleaned(spelled_out(name));
    json::append_quoted(out, cut(std::move(name), max_string_bytes));
    out += ':';
    append_clean(out, member, max_string_bytes);
    out += ',';
  });
  if (out.back() == ',') out.pop_back();
  out += value.raw().back();
}

}  // namespace

std::string defuse_envelope_tags(std::string text) {
  std::string defused;
  size_t copied = 0;
  for (size_t at = text.find('<'); at != std::string::npos; at = text.find('<', at + 1)) {
    size_t name = at + 1;
    while (name < text.size() && (text[name] == '/' || static_cast<unsigned char>(text[name]) <= ' ')) ++name;
    if (!equal_ignoring_case(std::string_view(text).substr(name, envelope_tag.size()), envelope_tag)) continue;
    defused.append(text, copied, at - copied).append("&lt;");
    copied = at + 1;
  }
  if (copied == 0) return text;
  defused.append(text, copied);
  return defused;
}

std::string clean_text(std::string_view text) {
  return defuse_envelope_tags(without_invisibles(text, harmless_prefix(text)));
}

std::string cleaned(std::string text) {
  if (const size_t harmless = harmless_prefix(text); harmless < text.size()) text = without_invisibles(text, harmless);
  return defuse_envelope_tags(std::move(text));
}

std::string clean_json(json::View value, size_t max_string_bytes) {
  std::string clean;
  append_clean(clean, value, max_string_bytes);
  return clean;
}

}  // namespace tenon::guard
