// The fuzz Target type, and the helpers that targets share.
#pragma once

#include <map>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <tenon/error.hpp>
#include <vector>

namespace tenon::fuzz {

/// A Check tests one input of any bytes. A crash, an exception or a failed require() is a finding.
using Check = void (*)(std::string_view input);

/// A Target is a named Check. Defining one at namespace scope registers it. Its inputs are in inputs/NAME/.
struct Target {
  Target(const char* name, Check check) { all().emplace(name, check); }

  static std::map<std::string, Check>& all();
};

/// Aborts unless the property holds.
void require(bool holds, std::source_location where = std::source_location::current());

/// Returns what `parse` does, or nothing if it throws an Error, which is how a parser is meant to refuse.
template <class Parse>
auto unless_refused(Parse&& parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Error& error) {
    require(!error.message.empty());
    return std::nullopt;
  }
}

/// Takes the first line off `input`. A target with several parameters gets one from each line.
std::string take_line(std::string_view& input);
std::vector<std::string> lines_of(std::string_view input);

/// Pieces is a stream, cut as it might arrive. Each piece has its own memory, so that a read past its end is caught.
using Pieces = std::vector<std::string>;
Pieces in_pieces(std::string_view input, size_t piece_bytes);

/// Returns what `read` makes of the stream, which must not depend on how it is cut.
template <class Read>
auto however_split(std::string_view input, Read&& read) {
  auto whole = read(in_pieces(input, input.size()));
  require(read(in_pieces(input, 1)) == whole);
  require(read(in_pieces(input, 2 + input.size() % 23)) == whole);
  return whole;
}

inline bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// Returns whether `text` is UTF-8 with no control character but tab and line breaks, and no direction override.
bool is_safe_to_show(std::string_view text);

}  // namespace tenon::fuzz
