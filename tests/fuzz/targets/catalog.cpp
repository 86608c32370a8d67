// Fuzzes tool definitions, and the search over them.
#include <set>
#include <tenon/http_syntax.hpp>
#include <tenon/mcp/header_params.hpp>
#include <tenon/providers.hpp>

#include "base/strings.hpp"
#include "catalog/tool_set.hpp"
#include "cli/signature.hpp"
#include "naming/wire_names.hpp"
#include "target.hpp"

namespace tenon::fuzz {
namespace {

void check_tool(std::string_view input) {
  if (!json::is_valid(input)) return;
  constexpr size_t longest_name = 32;
  Tool tool = catalog::tool_from({.server = "server"}, std::string(input), true);
  tool.wire_name = naming::wire_name(tool.source, tool.name, longest_name);
  require(tool.input_schema()["type"].is("object"));
  require(tool.wire_name.size() <= longest_name && identifier_from(tool.wire_name) == tool.wire_name);
  require(is_safe_to_show(cli::tool_listing({tool}, true)) && !has(cli::signature(tool), "\n"));
  for (const Provider provider : {Provider::openai, Provider::anthropic, Provider::gemini})
    require(json::is_valid(tool_definitions({&tool, 1}, provider).json, 2 * json::default_max_depth));

  const auto params = unless_refused([&] { return mcp::header_params_of(tool.input_schema()); });
  if (!params) return;
  for (const auto& [name, value] : mcp::header_values(*params, json::View(input)["arguments"]))
    require(is_http_token(name));
}

/// The input is a query, then one description a line.
void check_search(std::string_view input) {
  const std::string query = take_line(input);
  std::vector<Tool> tools;
  for (const std::string& description : lines_of(input)) {
    json::Object definition;
    definition.add("name", "tool" + std::to_string(tools.size())).add("description", description);
    tools.push_back(catalog::tool_from({.server = "server"}, definition.take(), true));
  }
  const catalog::SearchIndex index(tools, "");
  const std::array indexes{&index};
  const std::vector<const Tool*> found = catalog::SearchIndex::search(indexes, query, 3);
  require(found.size() <= 3 && std::set(found.begin(), found.end()).size() == found.size());
  if (!tools.empty())
    require(catalog::SearchIndex::search(indexes, "tool0", 1) == std::vector<const Tool*>{tools.data()});
}

const Target tool_target("tool", check_tool);
const Target search_target("search", check_search);

}  // namespace
}  // namespace tenon::fuzz
