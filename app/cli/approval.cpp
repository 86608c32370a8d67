#include "cli/approval.hpp"

#include <fmt/core.h>

#include <tenon/text.hpp>

#include "cli/console.hpp"

namespace tenon::cli {

std::string approval_text(const Approval& approval) {
  std::string text = fmt::format("{} is {}.\n", spelled_out(approval.tool.id()),
                                 approval.tool.destructive ? "a destructive action" : "an action");
  for (const auto& [name, value] : approval.arguments.members()) {
    text += fmt::format("  {}: {}\n", spelled_out(name), spelled_out(value.raw()));
  }
  return text;
}

bool approve_on_console(const Approval& approval) {
  return console::confirm(approval_text(approval), fmt::format("Run {}?", spelled_out(approval.tool.id())));
}

std::string change_text(const ToolChange& change) {
  std::string text = fmt::format("Tool '{}:{}' {}{}\n", spelled_out(change.server), spelled_out(change.tool),
                                 change.is_new ? "is new" : "has changed", change.is_held ? ", and is held" : "");
  for (const std::string& line : change.diff) text += fmt::format("  {}\n", spelled_out(line));
  return text;
}

}  // namespace tenon::cli
