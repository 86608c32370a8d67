// The parser for `.env` files.
#include <algorithm>

#include "base/strings.hpp"
#include "config/source.hpp"

namespace tenon::config {
namespace {

class DotenvParser {
 public:
  explicit DotenvParser(const Source& source) : source_(source), rest_(source.text) {}

  std::map<std::string, std::string> parse() {
    std::map<std::string, std::string> values;
    for (take_all(" \t\n"); !rest_.empty(); take_all(" \t\n")) {
      if (!rest_.starts_with('#')) read_assignment(values);
      take(rest_.find('\n'));
    }
    return values;
  }

 private:
  static constexpr std::string_view blanks = " \t";
  static constexpr std::string_view name_characters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-";

  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view take_all(std::string_view characters) { return take(rest_.find_first_not_of(characters)); }

  std::string_view take_name() {
    const std::string_view name = take_all(name_characters);
    take_all(blanks);
    return name;
  }

  bool at_line_end() const { return rest_.empty() || rest_[0] == '\n' || rest_[0] == '#'; }

  /// Counts lines only as far as it has to, so that asking at every line stays linear.
  const Location& here() {
    const size_t offset = source_.text.size() - rest_.size();
    located_ = located_.after(std::string_view(source_.text).substr(located_offset_, offset - located_offset_));
    located_offset_ = offset;
    return located_;
  }

  void read_assignment(std::map<std::string, std::string>& values) {
    const Location start = here();
    std::string_view name = take_name();
    if (ascii_lower(name) == "export" && !rest_.starts_with('=')) name = take_name();
    if (!name.empty() && at_line_end()) return;  // a bare name leaves the variable to the environment
    if (name.empty() || !rest_.starts_with('=')) {
      start.fail("expected NAME=value", "Start a comment with #, and quote a value that spans lines.");
    }
    take(1);
    const bool spaced = !take_all(blanks).empty();
    std::string value;
    if (rest_.starts_with('"') || rest_.starts_with('\'')) {
      value = take_quoted();
    } else if (!spaced || !at_line_end()) {
      value = take_plain();
    }
    require_utf8(value, start);
    values[std::string(name)] = std::move(value);
  }

  /// `#` starts a comment only after a blank: passwords and URLs hold it too.
  std::string_view take_plain() {
    std::string_view value = take(rest_.find('\n'));
    value = value.substr(0, std::min(value.find(" #"), value.find("\t#")));
    return value.substr(0, value.find_last_not_of(blanks) + 1);
  }

  std::string take_quoted() {
    constexpr std::string_view escapes = "nrt\"\\$";
    constexpr std::string_view meanings = "\n\r\t\"\\$";
    const Location opening = here();
    const char quote = take(1)[0];
    std::string value;
    while (!rest_.starts_with(quote)) {
      if (rest_.empty()) opening.fail("this quote is not closed", "Close it.");
      const char c = take(1)[0];
      const size_t escape = c == '\\' && quote == '"' && !rest_.empty() ? escapes.find(rest_[0]) : escapes.size();
      value += escape < escapes.size() ? meanings[escape] : c;
      if (escape < escapes.size()) take(1);
    }
    take(1);
    take_all(blanks);
    if (!at_line_end()) {
      opening.fail("there is more text after this value's closing quote", "Put one pair of quotes around all of it.");
    }
    return value;
  }

  const Source& source_;
  std::string_view rest_;
  Location located_ = source_.start;
  size_t located_offset_ = 0;
};

}  // namespace

std::map<std::string, std::string> parse_dotenv(const Source& source) { return DotenvParser(source).parse(); }

}  // namespace tenon::config
