// The variables that Gemini CLI keeps from a server, although it passes on the rest of its environment.
#pragma once

#include "config/config.hpp"

namespace tenon::config {

/// `is_basic` is for a variable that every server of Tenon's gets, such as SSL_CERT_FILE, whose name is not held
/// against it.
bool is_withheld(const std::string& name, std::string_view value, bool is_basic, const WithheldVariables& lists,
                 const Environment& environment);

}  // namespace tenon::config
