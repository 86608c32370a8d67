// Writes tool definitions in the formats of the model providers' APIs.
#include <fmt/core.h>

#include <set>
#include <tenon/providers.hpp>

#include "catalog/schema/for_models.hpp"

namespace tenon {
namespace {

constexpr size_t longest_provider_name = 64;

json::Object definition_for(const Tool& tool, const std::string& name, Provider provider) {
  const schema::ModelRules rules{.needs_plain_names = provider == Provider::anthropic, .always_rebuilds_root = true};
  const std::string schema = schema::for_models(tool.input_schema(), rules).take({});
  std::string description = tool.description();
  if (description.empty()) description = json::View(tool.definition)["title"].text(name);
  json::Object definition;
  definition.add("name", name).add("description", description);
  switch (provider) {
    case Provider::anthropic: return definition.add("input_schema", json::View(schema));
    // Gemini's older `parameters` takes only a part of OpenAPI 3.0, which would lose much.
    case Provider::gemini: return definition.add("parametersJsonSchema", json::View(schema));
    default:
      return json::Object().add("type", "function").add("function", definition.add("parameters", json::View(schema)));
  }
}

}  // namespace

ToolDefinitions tool_definitions(std::span<const Tool> tools, Provider provider) {
  ToolDefinitions made;
  json::Array definitions;
  std::set<std::string> names;
  for (const Tool& tool : tools) {
    const bool needs_underscore = provider == Provider::gemini && tool.wire_name.find_first_of("0123456789-") == 0;
    const std::string name = (needs_underscore ? "_" : "") + tool.wire_name;
    if (name.empty() || name.size() > longest_provider_name || !names.insert(name).second) {
      made.warnings.push_back(
          fmt::format("{} is left out: its name is taken, or too long for this provider", tool.id()));
    } else {
      definitions.add(definition_for(tool, name, provider));
    }
  }
  const bool is_wrapped = provider == Provider::gemini && !definitions.empty();
  made.json = is_wrapped ? json::Array().add(json::Object().add("functionDeclarations", definitions)).take()
                         : definitions.take();
  return made;
}

}  // namespace tenon
