// Turns an Error into a message, JSON and an exit status.
#pragma once

#include <string>
#include <tenon/error.hpp>
#include <tenon/json.hpp>

#include "cli/command.hpp"
#include "cli/console.hpp"

namespace tenon::cli {

Exit exit_status(const Error& error);

/// "label: text" for stderr. Later lines are indented, so that a quoted server can't pass for Tenon.
std::string labelled(std::string_view label, console::Style style, std::string_view text);

/// Lines for stderr: server, stage and message, then any trust screen, then the hint.
std::string failure_text(const Error& error);

/// {server, stage, message, hint}, and `screen` or `sign_in_url` when there is one.
json::Object failure_json(const Error& error);

}  // namespace tenon::cli
