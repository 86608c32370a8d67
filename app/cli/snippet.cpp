#include "cli/snippet.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <set>
#include <tenon/error.hpp>

#include "cli/layout.hpp"
#include "cli/utf8.hpp"
#include "os/path.hpp"

namespace tenon::cli {
namespace {

std::string yaml_quoted(std::string_view text) {
  std::string quoted = "\"";
  const bool valid = each_character(text, [&](unsigned code, std::string_view bytes) {
    const bool needs_escape = code < 0x20 || (code >= 0x7f && code <= 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
                              code == 0xfeff || code == 0xfffe || code == 0xffff;
    if (code == '"' || code == '\\') quoted += '\\';
    quoted += needs_escape ? fmt::format("\\u{:04x}", code) : std::string(bytes);
  });
  if (!valid) throw Error(Status::invalid, "a word is not UTF-8 text", "a config file can hold only UTF-8");
  return quoted + '"';
}

/// Bare only where no YAML version could read it as anything but this text.
std::string yaml_scalar(std::string_view text) {
  static const std::set<std::string> keywords = {"true", "false", "null", "yes", "no", "on", "off", "y", "n"};
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const bool plain = lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-./") == std::string::npos &&
                     lower.find_first_of("abcdefghijklmnopqrstuvwxyz/") == 0 && !keywords.contains(lower);
  return plain ? std::string(text) : yaml_quoted(text);
}

/// In a config file a relative path starts at that file's folder, which is not where it was typed.
std::string made_absolute(const std::string& word) {
  const bool is_relative = word == "." || word == ".." || word.starts_with("./") || word.starts_with("../");
  return is_relative ? os::to_utf8(std::filesystem::absolute(os::to_path(word)).lexically_normal()) : word;
}

std::string yaml_flow(json::View value) {
  if (value.is_string()) return yaml_scalar(value.text());
  if (!value.is_array() && !value.is_object()) return std::string(value.raw());
  std::vector<std::string> parts;
  for (const json::View item : value.items()) parts.push_back(yaml_flow(item));
  for (const auto& [name, member] : value.members()) parts.push_back(yaml_scalar(name) + ": " + yaml_flow(member));
  return value.raw().front() + joined(parts, ", ") + value.raw().back();
}

}  // namespace

std::string yaml_block(json::View object, const std::string& indent) {
  std::string text;
  for (const auto& [name, value] : object.members()) {
    const std::string nested = yaml_block(value, indent + "  ");
    text += indent + yaml_scalar(name) + (nested.empty() ? ": " + yaml_flow(value) + '\n' : ":\n" + nested);
  }
  return text;
}

bool is_url(std::string_view target) {
  const size_t end = target.find("://");
  return end != std::string_view::npos && end > 0 && target.find_first_of("/ ") > end;
}

std::string server_snippet(const std::string& name, std::span<const std::string> target) {
  if (name.empty() || name.find(':') != std::string::npos) {
    throw Error(Status::invalid, "a server's name can't be empty or hold `:`",
                "write `tenon add NAME COMMAND-OR-URL...`");
  }
  if (target.empty() || target.front().empty()) {
    throw Error(Status::invalid, "the command is empty", "write `tenon add NAME COMMAND-OR-URL...`");
  }
  std::string text = fmt::format("servers:\n  {}:\n", yaml_scalar(name));
  if (is_url(target.front())) {
    if (target.size() > 1) throw Error(Status::invalid, "a URL takes no arguments", "add headers in the config file");
    return text + fmt::format("    url: {}\n", yaml_quoted(target.front()));
  }
  text += fmt::format("    command: {}\n", yaml_scalar(made_absolute(target.front())));
  std::vector<std::string> arguments;
  for (const std::string& word : target.subspan(1)) arguments.push_back(yaml_quoted(made_absolute(word)));
  return arguments.empty() ? text : text + fmt::format("    args: [{}]\n", joined(arguments, ", "));
}

std::string plugin_snippet(std::string_view name) { return fmt::format("plugins:\n  {}: true\n", yaml_scalar(name)); }

}  // namespace tenon::cli
