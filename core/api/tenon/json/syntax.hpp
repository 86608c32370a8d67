// JSON's grammar and escapes: all that Tenon asks of RapidJSON.
#pragma once

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <tenon/error.hpp>
#include <tenon/json/quick_reader.hpp>

namespace tenon::json {

inline constexpr size_t default_max_depth = 256;

namespace detail {

// The member names below are those of RapidJSON's concepts.

/// Reads a view, and poses as an in-situ stream so that the parser copies no string. What the parser
/// unescapes goes to `decoded`, if there is one.
struct Input {
  using Ch = char;
  std::string_view text;
  std::string* decoded = nullptr;
  size_t position = 0;

  Ch Peek() const { return position < text.size() ? text[position] : '\0'; }
  Ch Take() { return position < text.size() ? text[position++] : '\0'; }
  size_t Tell() const { return position; }
  Ch* PutBegin() { return nullptr; }
  void Put(Ch c) const {
    if (decoded) decoded->push_back(c);
  }
  size_t PutEnd(Ch* /*begin*/) { return 1; }
  void Flush() {}
};

struct DepthLimit : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, DepthLimit> {
  size_t levels_left = 0;
  bool StartObject() { return levels_left-- > 0; }
  bool StartArray() { return StartObject(); }
  bool EndObject(rapidjson::SizeType /*members*/) { return ++levels_left > 0; }
  bool EndArray(rapidjson::SizeType items) { return EndObject(items); }
};

/// JavaScript writes half a surrogate pair when it cuts a string, and RapidJSON refuses that.
inline std::string replace_lone_surrogates(std::string_view original) {
  std::string text(original);
  const auto is_half = [&](size_t at, std::string_view second_digits) {
    return at + 6 <= text.size() && text[at] == '\\' && text[at + 1] == 'u' &&
           (text[at + 2] == 'd' || text[at + 2] == 'D') && second_digits.find(text[at + 3]) != std::string_view::npos;
  };
  for (size_t at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
    if (!is_half(at, "89abAB")) continue;
    if (!is_half(at + 6, "cdefCDEF")) text.replace(at + 2, 4, "FFFD");
  }
  return text;
}

/// JSON sets no bound on a number, and RapidJSON does. This is as valid as `text`, with small numbers.
inline std::string shrink_numbers(std::string_view text) {
  constexpr size_t longest_run = 20;
  std::string shrunk;
  size_t run = 0;
  bool in_exponent = false;
  for (const char c : text) {
    const bool is_digit = c >= '0' && c <= '9';
    run = is_digit ? run + 1 : 0;
    if (!is_digit) in_exponent = c == 'e' || c == 'E' || (in_exponent && c == '+');
    if (run <= longest_run) shrunk += is_digit && in_exponent ? '0' : c;
  }
  return shrunk;
}

inline void append_escape(std::string& out, unsigned char c) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  out += '\\';
  switch (c) {
    case '"':
    case '\\': out += static_cast<char>(c); break;
    case '\n': out += 'n'; break;
    case '\r': out += 'r'; break;
    case '\t': out += 't'; break;
    case '\b': out += 'b'; break;
    case '\f': out += 'f'; break;
    default: out += {'u', '0', '0', digits[c / 16], digits[c % 16]};
  }
}

/// Lets `out` take a long text and the little that usually follows it, which would otherwise copy the whole again.
inline void make_room(std::string& out, size_t bytes) {
  constexpr size_t long_text = 1024;
  if (bytes < long_text) return;
  const size_t wanted = out.size() + bytes + long_text / 2;
  if (wanted > out.capacity()) out.reserve(std::max(wanted, 2 * out.size()));
}

inline rapidjson::ParseResult parse_once(std::string_view text, size_t max_depth, std::string* decoded) {
  Input input{text, decoded};
  DepthLimit handler;
  handler.levels_left = max_depth;
  const rapidjson::ParseResult result =
      rapidjson::Reader().Parse<rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag>(input, handler);
  const bool stopped_at_nul = !result.IsError() && input.position < text.size();
  return stopped_at_nul ? rapidjson::ParseResult(rapidjson::kParseErrorDocumentRootNotSingular, input.position)
                        : result;
}

inline rapidjson::ParseResult parse(std::string_view text, size_t max_depth, std::string* decoded = nullptr) {
  const rapidjson::ParseResult result = parse_once(text, max_depth, decoded);
  if (result.Code() != rapidjson::kParseErrorStringUnicodeSurrogateInvalid &&
      result.Code() != rapidjson::kParseErrorNumberTooBig)
    return result;
  if (!decoded) return parse_once(shrink_numbers(replace_lone_surrogates(text)), max_depth, nullptr);
  decoded->clear();
  return parse_once(replace_lone_surrogates(text), max_depth, decoded);
}

}  // namespace detail

inline bool is_valid(std::string_view text, size_t max_depth = default_max_depth) {
  return detail::QuickReader(text).accepts(max_depth) || !detail::parse(text, max_depth).IsError();
}

/// Throws Status::invalid, or Status::too_large for nesting past `max_depth`.
inline void check(std::string_view text, size_t max_depth = default_max_depth) {
  if (detail::QuickReader(text).accepts(max_depth)) return;
  const rapidjson::ParseResult result = detail::parse(text, max_depth);
  if (result.Code() == rapidjson::kParseErrorTermination) {
    throw Error(Status::too_large,
                "JSON is nested more than " + std::to_string(max_depth) + " deep (limits.max_json_depth)");
  }
  if (result.IsError()) {
    throw Error(Status::invalid, "invalid JSON at byte " + std::to_string(result.Offset()) + ": " +
                                     rapidjson::GetParseError_En(result.Code()));
  }
}

/// The text of a string literal, given with its quotes. Empty if the literal is malformed.
inline std::string unquote(std::string_view literal) {
  if (literal.size() < 2) return {};
  if (literal.find('\\') == std::string_view::npos) return std::string(literal.substr(1, literal.size() - 2));
  std::string text;
  text.reserve(literal.size());
  if (detail::QuickReader(literal).decode(text)) return text;
  text.clear();
  if (detail::parse(literal, 0, &text).IsError() || text.empty()) return {};
  text.pop_back();  // the parser's terminator
  return text;
}

/// Copies whole runs, where RapidJSON's writer goes byte by byte.
inline void append_quoted(std::string& out, std::string_view text) {
  detail::make_room(out, text.size() + text.size() / 8);
  out += '"';
  for (;;) {
    const size_t run = detail::length_before(text, detail::needs_escape);
    out.append(text.data(), run);
    if (run == text.size()) break;
    detail::append_escape(out, static_cast<unsigned char>(text[run]));
    text.remove_prefix(run + 1);
  }
  out += '"';
}

inline std::string quote(std::string_view text) {
  std::string literal;
  append_quoted(literal, text);
  return literal;
}

}  // namespace tenon::json
