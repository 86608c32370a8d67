// The YAML that commands print.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <tenon/json.hpp>

namespace tenon::cli {

/// A JSON object's members, with lists on one line.
std::string yaml_block(json::View object, const std::string& indent = {});

bool is_url(std::string_view target);

/// A config file with one server. `target` is a URL, or a command and its arguments. Throws Status::invalid.
std::string server_snippet(const std::string& name, std::span<const std::string> target);

/// A config file that enables one plugin.
std::string plugin_snippet(std::string_view name);

}  // namespace tenon::cli
