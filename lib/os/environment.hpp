// The environment variables and the account of this process.
#pragma once

#include <map>
#include <string>

#include "os/path.hpp"

namespace tenon::os {

/// An environment variable, or an empty text.
std::string variable(const char* name);

/// The whole environment, by name.
std::map<std::string, std::string> variables();

/// The account's home folder, for when $HOME is unset.
Path account_home();

}  // namespace tenon::os
