// The entry that makes an agent use the gateway, in that agent's dialect.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tenon::cli {

struct Agent {
  std::string_view name;
  std::string_view file;         ///< Where the entry belongs.
  std::string_view servers_key;  ///< The map or table that holds it.
  bool is_toml = false;
  bool wants_type = false;
  std::string_view url_key = "url";  ///< Empty if it can only start commands.
  std::string_view headers_key = "headers";

  /// Throws Status::invalid.
  static const Agent& named(std::string_view name);

  std::string stdio_entry(std::string_view program, const std::vector<std::string>& arguments) const;

  /// `token` is empty if none is needed.
  std::string http_entry(const std::string& url, const std::string& token) const;
};

}  // namespace tenon::cli
