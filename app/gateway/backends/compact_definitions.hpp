// The definitions of the tools of the modes `search` and `single`. Keep them short: every word here costs a model
// tokens on each of its turns.
#pragma once

#include <array>
#include <string_view>

namespace tenon::gateway::compact {

inline constexpr std::string_view search = "search_tools";
inline constexpr std::string_view load = "load_tool";
inline constexpr std::string_view call_read_only = "call_read_only_tool";
inline constexpr std::string_view call = "call_tool";
inline constexpr std::string_view single = "mcp";

inline constexpr std::string_view search_instructions =
    "Find one with search_tools, read it with load_tool, and then call it.";
inline constexpr std::string_view single_instructions = "The tool mcp lists, searches and calls them.";

struct Definition {
  std::string_view name;
  std::string_view description;
  std::string_view properties;  ///< JSON
  std::string_view required;    ///< JSON
  bool is_read_only = false;
  bool names_servers = false;  ///< Their names follow its description.
};

inline constexpr std::string_view call_properties =
    R"({"name":{"type":"string"},"arguments":{"type":"object","additionalProperties":true}})";

inline constexpr auto search_mode = std::to_array<Definition>({
    {search, "Finds tools by keywords. Search before you conclude that something can't be done.",
     R"({"query":{"type":"string"},"limit":{"type":"integer"}})", R"(["query"])", true, true},
    {load, "Gives a found tool's whole description and input schema. Load a tool before you call it.",
     R"({"name":{"type":"string"}})", R"(["name"])", true},
    {call_read_only, "Calls a found tool that is marked readOnly, or read_more.", call_properties, R"(["name"])", true},
    {call, "Calls a found tool that may change something.", call_properties, R"(["name"])"},
});

inline constexpr auto single_mode = std::to_array<Definition>({
    {single,
     "Uses the tools of MCP servers. Give nothing to list the servers, `server` to list its tools, or `query` to "
     "search "
     "all tools. Give `server`, `tool` and `arguments` to call one. The tool read_more takes no `server`.",
     R"({"server":{"type":"string"},"tool":{"type":"string"},"arguments":{"type":"object","additionalProperties":true},)"
     R"("query":{"type":"string"},"offset":{"type":"integer"}})",
     "[]", false, true},
});

}  // namespace tenon::gateway::compact
