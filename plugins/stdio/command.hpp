#pragma once

#include <string>
#include <tenon/error.hpp>
#include <tenon/json/view.hpp>
#include <vector>

#include "launcher/protocol.hpp"

namespace tenon::stdio {

/// A Command is the program, arguments and environment of a server. The host has already found the program and chosen
/// the environment.
struct Command {
  explicit Command(json::View settings);

  /// The bytes that tell the launcher to run this.
  std::string launch_request(uint64_t open_files) const;

  /// Explains a report that this did not start.
  Error failure(Report report) const;

  std::string program;
  std::string folder;
  std::vector<std::string> argv;
  std::vector<std::string> environment;  ///< NAME=value
};

}  // namespace tenon::stdio
