// The guards' questions, on a terminal.
#pragma once

#include <string>
#include <tenon/guards.hpp>

namespace tenon::cli {

/// The tool and all its arguments, spelled out.
std::string approval_text(const Approval& approval);

bool approve_on_console(const Approval& approval);

/// A heading and the diff, safe on a terminal.
std::string change_text(const ToolChange& change);

}  // namespace tenon::cli
