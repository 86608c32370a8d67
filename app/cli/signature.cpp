#include "cli/signature.hpp"

#include <fmt/core.h>

#include "cli/console.hpp"
#include "cli/layout.hpp"
#include "cli/schema.hpp"

namespace tenon::cli {
namespace {

/// The first sentence or line, cut at a space if it is long.
std::string opening_of(std::string_view description) {
  constexpr size_t longest = 112;
  description.remove_prefix(std::min(description.find_first_not_of(" \t\r\n"), description.size()));
  std::string line = one_line(description.substr(0, description.find('\n')));
  if (line.size() <= longest) return line;
  if (const size_t stop = line.rfind(". ", longest); stop != std::string::npos) return line.substr(0, stop + 1);
  return line.substr(0, std::min(line.rfind(' ', longest), longest)) + "...";
}

std::string parameter_notes(const InputSchema& schema) {
  Rows rows;
  for (const Parameter& parameter : schema.parameters()) {
    const json::View description = parameter.schemas.front()["description"];
    if (description) rows.push_back({parameter.name, description.text()});
  }
  return columns(rows, "      ");
}

}  // namespace

std::string signature(const Tool& tool) {
  const InputSchema schema(tool.input_schema());
  std::vector<std::string> parameters;
  for (const Parameter& parameter : schema.parameters()) {
    parameters.push_back(fmt::format("{}{}: {}", parameter.name, parameter.required ? "" : "?",
                                     schema.describe(schema.alternatives(parameter.schemas))));
  }
  return one_line(fmt::format("{}({})", tool.id(), joined(parameters, ", "))) + (tool.read_only ? " [read-only]" : "") +
         (tool.destructive ? " [destructive]" : "");
}

std::string tool_listing(const std::vector<Tool>& tools, bool in_full) {
  std::string text;
  for (const Tool& tool : tools) {
    text += console::styled(console::Stream::out, console::Style::bold, signature(tool)) + '\n';
    text += indented(in_full ? tool.description() : opening_of(tool.description()), "    ");
    if (in_full) text += parameter_notes(InputSchema(tool.input_schema()));
  }
  return text;
}

}  // namespace tenon::cli
