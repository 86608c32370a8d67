// The table of what each agent needs from the gateway.
#pragma once

#include <span>
#include <string_view>
#include <tenon/client_needs.hpp>

#include "gateway/entry_form.hpp"

namespace tenon::gateway {

struct Agent {
  std::string_view name;         ///< For `--agent` and `--print-config`.
  std::string_view client_name;  ///< The first words of its `clientInfo.name`. Empty if they don't tell it apart.

  /// The longest name of a tool that it can take, once its own prefix is counted.
  size_t max_name_length = ClientNeeds::unlimited;
  /// The most text of one result that it passes to its model whole.
  size_t max_result_bytes = ClientNeeds::unlimited;
  size_t max_result_lines = ClientNeeds::unlimited;
  /// False: its model gets either the text or `structuredContent`, so all is put in the text.
  bool takes_structured_content = true;
  /// The most of a server's instructions that it passes to its model.
  size_t max_instructions_bytes = ClientNeeds::unlimited;
  /// How long its first list waits for a slow server, if that is longer than `gateway.list_wait`.
  Millis first_list_wait{};
  /// False: it ignores `list_changed`, so a list that lacks a server gets tools to search for what comes later.
  bool lists_again = true;
  /// True: its model starts with no more than the tools' names, unless their `_meta` says to load them at once.
  bool defers_tools = false;

  EntryForm entry;
};

std::span<const Agent> all_agents();

/// Throws Status::invalid, with the names that there are.
const Agent& agent_named(std::string_view name);

/// The agent that introduces itself with this `clientInfo`, or else a row with no special needs.
const Agent& agent_of(json::View client_info);

}  // namespace tenon::gateway
