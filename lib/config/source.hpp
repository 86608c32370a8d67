// The text of a config file, and the parsers for it.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "base/environment.hpp"
#include "config/node.hpp"

namespace tenon::config {

/// A Source is the text of one config file, ready to be parsed.
struct Source {
  /// Takes a file's bytes as they were saved. Refuses what is not text.
  Source(const std::filesystem::path& file, std::string_view bytes);

  Location at(size_t offset) const { return start.after(std::string_view(text).substr(0, offset)); }

  Location start;
  std::string text;  ///< With no byte order mark, and with `\n` for every line break.
};

/// Accept says which kinds of file may be read. Reading a pipe or a device may never end, so only the user can choose
/// one.
enum class Accept { any_file, regular_file };

/// Reads a config file. Returns nothing if it does not exist.
std::optional<Source> read_source(const Environment& environment, const std::filesystem::path& file, Accept accept);

/// $TENON_MAX_CONFIG_BYTES, or its default.
size_t max_config_bytes(const Environment& environment);

void require_utf8(std::string_view text, const Location& where);

Node parse_yaml(const Source& source);

/// Parses JSON, and allows comments and trailing commas.
Node parse_json(const Source& source);

/// Like parse_json(), but the last value of a repeated key counts, and a lone surrogate becomes U+FFFD.
Node parse_json_like_javascript(const Source& source);

Node parse_toml(const Source& source);

bool is_json_file(const std::filesystem::path& file);

/// Parses as JSON or TOML if the file's name says so, and otherwise as YAML.
Node parse_by_name(const Source& source, const std::filesystem::path& file);

std::map<std::string, std::string> parse_dotenv(const Source& source);

}  // namespace tenon::config
