// The text of a config file, and the parsers for it.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "base/environment.hpp"
#include "config/node.hpp"

namespace tenon::config {

struct Source {
  /// Takes a file's bytes as they were saved. Refuses what is not text.
  Source(const std::filesystem::path& file, std::string_view bytes);

  Location at(size_t offset) const { return start.after(std::string_view(text).substr(0, offset)); }

  Location start;
  std::string text;  ///< With no byte order mark, and with `\n` for every line break.
};

/// Reading a pipe or a device may never end, so only the user can choose one.
enum class Accept { any_file, regular_file };

/// Nothing if the file does not exist.
std::optional<Source> read_source(const Environment& environment, const std::filesystem::path& file, Accept accept);

/// $TENON_MAX_CONFIG_BYTES, or its default.
size_t max_config_bytes(const Environment& environment);

void require_utf8(std::string_view text, const Location& where);

Node parse_yaml(const Source& source);

/// Allows comments and trailing commas.
Node parse_json(const Source& source);

/// The same, but of a repeated key the last value counts, and half a surrogate pair is U+FFFD.
Node parse_javascripts_json(const Source& source);

Node parse_toml(const Source& source);

bool is_json_file(const std::filesystem::path& file);

/// As JSON or TOML if the file's name says so, and else as YAML.
Node parse_by_name(const Source& source, const std::filesystem::path& file);

std::map<std::string, std::string> parse_dotenv(const Source& source);

}  // namespace tenon::config
