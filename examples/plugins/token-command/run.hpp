#pragma once

#include <string>
#include <tenon/call.hpp>
#include <vector>

namespace token_command {

struct Outcome {
  bool succeeded;
  std::string output;
  std::string errors;
};

/// Runs a program to its end, with no shell, terminal or input. If the call ends first, or the program prints far
/// more than a token, it is killed with all that it started.
Outcome run(std::vector<std::string> argv, tenon::Call call);

}  // namespace token_command
