// The YAML that `tenon add` and `tenon plugins install` print.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tenon::cli {

bool is_url(std::string_view target);

/// A config file with one server. `target` is a URL, or a command and its arguments. Throws Status::invalid.
std::string server_snippet(const std::string& name, std::span<const std::string> target);

/// A config file that enables one plugin.
std::string plugin_snippet(std::string_view name);

}  // namespace tenon::cli
