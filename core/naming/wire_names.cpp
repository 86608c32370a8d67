#include "naming/wire_names.hpp"

#include <tenon/digest.hpp>

#include "base/strings.hpp"

namespace tenon::naming {
namespace {

constexpr size_t name_hash_digits = 8;

size_t kept_of_source(size_t max_length) { return max_length / 3; }

}  // namespace

std::string wire_name(const SourceName& source, std::string_view tool, size_t max_length) {
  const std::string source_text = source.text();
  std::string plain = source_text + "__" + std::string(tool);
  if (plain.size() <= max_length && plain == identifier_from(plain) && plain.find("__") == source_text.size())
    return plain;

  // The tool's own name tells a model more, so the source's is shortened first.
  const size_t room = max_length - name_hash_digits - 1;
  const size_t left_by_tool = room - std::min(room, tool.size() + 2);
  const std::string start = source_text.substr(0, std::max(kept_of_source(max_length), left_by_tool));
  return identifier_from(start + "__" + std::string(tool)).substr(0, room) + '_' +
         sha256(source_text + '\n' + std::string(tool)).substr(0, name_hash_digits);
}

std::string wire_name_within(const Tool& tool, size_t max_length) {
  if (tool.wire_name.size() <= max_length || tool.is_built_in()) return tool.wire_name;
  return wire_name(tool.source, tool.name, max_length);
}

bool is_exact_name(std::string_view tool, std::string_view exact_prefix, size_t max_length) {
  return !exact_prefix.empty() && tool.starts_with(exact_prefix) && tool.size() <= max_length &&
         tool.find("__") == std::string_view::npos && tool == identifier_from(std::string(tool));
}

std::string wire_prefix(const SourceName& source, size_t max_length) {
  return identifier_from(source.text() + "__").substr(0, kept_of_source(max_length));
}

}  // namespace tenon::naming
