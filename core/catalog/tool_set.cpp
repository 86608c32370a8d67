#include "catalog/tool_set.hpp"

#include <fmt/core.h>

#include "catalog/names.hpp"
#include "support/strings.hpp"

namespace tenon::catalog {
namespace {

/// Clients refuse a whole list over one schema whose root is not an object. Returns whether it was so.
bool repair_schema(std::string& definition) {
  const json::View tool(definition);
  if (tool["inputSchema"]["type"].is("object")) return false;
  json::Object schema;
  schema.add("type", "object").add_members(tool["inputSchema"], {"type"});
  definition = json::Object().add_members(tool, {"inputSchema"}).add("inputSchema", schema).take();
  return true;
}

}  // namespace

ToolSet::ToolSet(const SourceName& source, Listing listing, const config::Limits& limits, Endpoint endpoint,
                 std::string_view exact_prefix)
    : fresh_until_(Clock::now() + listing.lifetime) {
  std::vector<std::string> repaired;
  tools_.reserve(listing.items.size());
  for (std::string& definition : listing.items) {
    Tool& tool = tools_.emplace_back(Tool{source, json::View(definition)["name"].text()});
    if (repair_schema(definition)) repaired.push_back(tool.name);
    tool.wire_name = wire_name(source, tool.name, limits.max_wire_name_length);
    if (is_exact_name(tool.name, exact_prefix, limits.max_wire_name_length)) tool.wire_name = tool.name;
    tool.definition = std::move(definition);
    const json::View hints = json::View(tool.definition)["annotations"];
    tool.read_only = hints["readOnlyHint"].flag();
    tool.destructive = !tool.read_only && hints["destructiveHint"].flag();

    by_name_.emplace(tool.name, &tool);
    // A name that two tools share, by chance or design, leads to neither.
    if (const auto [entry, added] = by_wire_name_.emplace(tool.wire_name, &tool); !added) entry->second = nullptr;
  }
  if (!repaired.empty()) {
    endpoint.log(LogLevel::warning,
                 "repaired an input schema that was not of type \"object\", for: " + excerpt(joined(repaired), 500));
  }
}

const Tool* ToolSet::look_up(const Index& index, std::string_view name) {
  const auto found = index.find(name);
  return found == index.end() ? nullptr : found->second;
}

}  // namespace tenon::catalog
