// The decisions that the guards ask a person for: approving a call, and accepting a changed tool.
#pragma once

#include <string>
#include <tenon/call.hpp>
#include <tenon/catalog.hpp>
#include <vector>

namespace tenon {

/// What happens to a call of a tool that is not read-only, where no glob decides.
enum class ActionPolicy { allow, ask, deny };

/// A call that waits for a person's yes. Borrowed until the handler returns.
struct Approval {
  const Tool& tool;
  json::View arguments;
  std::string_view caller;
  Call call;  ///< Cancelled when nobody waits for the answer any more.
};

/// A tool whose definition is not the one that was pinned.
struct ToolChange {
  std::string server;
  std::string tool;
  bool is_new = false;
  bool is_held = false;           ///< It can't be listed or called until it is accepted.
  std::vector<std::string> diff;  ///< As the server wrote it: spell it out on a terminal.
  std::string digest;             ///< Of the new definition, so that only what was shown can be accepted.
};

}  // namespace tenon
