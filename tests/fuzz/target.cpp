#include "target.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "base/environment.hpp"
#include "cli/utf8.hpp"

namespace tenon::fuzz {
namespace {

Check chosen_target() {
  const std::string name = Environment::of_this_process()["TENON_FUZZ_TARGET"];
  if (!Target::all().contains(name)) throw std::invalid_argument("TENON_FUZZ_TARGET names no target");
  return Target::all().at(name);
}

}  // namespace

std::map<std::string, Check>& Target::all() {
  static std::map<std::string, Check> targets;
  return targets;
}

void require(bool holds, std::source_location where) {
  if (holds) return;
  fmt::print(stderr, "{}:{}: the property does not hold\n", where.file_name(), where.line());
  std::abort();
}

std::string take_line(std::string_view& input) {
  std::string line(input.substr(0, input.find('\n')));
  input.remove_prefix(std::min(line.size() + 1, input.size()));
  return line;
}

std::vector<std::string> lines_of(std::string_view input) {
  std::vector<std::string> lines;
  while (!input.empty()) lines.push_back(take_line(input));
  return lines;
}

Pieces in_pieces(std::string_view input, size_t piece_bytes) {
  Pieces pieces;
  for (size_t at = 0; at < input.size(); at += piece_bytes) pieces.emplace_back(input.substr(at, piece_bytes));
  return pieces;
}

bool is_safe_to_show(std::string_view text) {
  bool is_safe = true;
  const bool is_utf8 = cli::each_character(text, [&](unsigned code, std::string_view /*bytes*/) {
    const bool is_control =
        (code < ' ' && code != '\t' && code != '\n' && code != '\r') || (code >= 0x7f && code < 0xa0);
    const bool is_override = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    is_safe = is_safe && !is_control && !is_override;
  });
  return is_utf8 && is_safe;
}

}  // namespace tenon::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const tenon::fuzz::Check check = tenon::fuzz::chosen_target();
  check({reinterpret_cast<const char*>(data), size});
  return 0;
}
