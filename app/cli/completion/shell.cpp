#include "cli/completion/shell.hpp"

#include <fmt/core.h>

#include <cctype>
#include <tenon/error.hpp>
#include <utility>

namespace tenon::cli {
namespace {

bool is_among(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

/// Whether a backslash makes `next` literal.
bool is_escapable(char next, char open_quote, Shell shell) {
  if (open_quote == '\'') return shell == Shell::fish && is_among(next, R"('\)");
  return open_quote == '\0' || is_among(next, R"("\$`)");
}

bool is_plain_in_bash(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return byte >= 0x80U || std::isalnum(byte) != 0 || is_among(c, "-_./:=@+,%");
}

}  // namespace

Shell shell_named(std::string_view name) {
  if (name == "bash") return Shell::bash;
  if (name == "zsh") return Shell::zsh;
  if (name == "fish") return Shell::fish;
  throw Error(Status::invalid, fmt::format("unknown shell `{}`", name), "name one of bash, zsh, fish");
}

TypedLine::TypedLine(Shell shell, std::string_view line) {
  bool is_in_word = false;
  for (size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    const char next = at + 1 < line.size() ? line[at + 1] : '\0';
    if (open_quote == '\0' && is_among(c, " \t\n")) {
      if (std::exchange(is_in_word, false)) words.push_back(std::exchange(current, {}));
      continue;
    }
    if (c == '\\' && is_escapable(next, open_quote, shell)) {
      ++at;
      if (next == '\n' || next == '\0') continue;
      current += next;
    } else if (open_quote == '\0' && is_among(c, R"('")")) {
      open_quote = c;
    } else if (c == open_quote) {
      open_quote = '\0';
    } else {
      current += c;
    }
    is_in_word = true;
  }
  if (!words.empty()) words.erase(words.begin());
}

std::string quoted_for_bash(std::string_view text, char open_quote) {
  // Readline drops or doubles a quote at either end of what it inserts, so an open quote is never left.
  if (open_quote == '\'') return is_among('\'', text) ? "" : std::string(text);
  if (open_quote == '"' && text.find_first_of("\"!") != std::string_view::npos) return {};
  std::string quoted;
  for (const char c : text) {
    if (open_quote == '"' ? is_among(c, R"(\$`)") : !is_plain_in_bash(c)) quoted += '\\';
    quoted += c;
  }
  return quoted;
}

}  // namespace tenon::cli
