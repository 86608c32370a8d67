// Where a plugin is installed from. Nothing here runs any of its code.
#pragma once

#include <filesystem>
#include <string>
#include <tenon/call.hpp>

namespace tenon::cli {

struct PluginOrigin {
  bool is_git = false;
  std::string location;     ///< An absolute path or a URL. It holds no credential.
  std::string credentials;  ///< `user:password`, from the URL. Never stored or shown.

  /// From the command line. Throws Status::invalid.
  static PluginOrigin parse(const std::string& word);

  /// Makes the folder `copy`, and may leave others beside it.
  void fetch(const std::filesystem::path& copy, Call call) const;
};

}  // namespace tenon::cli
