#include "cli/commands/all.hpp"
#include "cli/console.hpp"
#include "cli/context.hpp"
#include "cli/layout.hpp"

namespace tenon::cli {
namespace {

json::Object plugin_json(const PluginEntry& plugin) {
  return json::Object()
      .add("name", plugin.name)
      .add("state", plugin.state)
      .add("provides", plugin.provides)
      .add("version", plugin.version)
      .add("description", plugin.description)
      .add("directory", plugin.directory)
      .add("shipped", plugin.shipped)
      .add_if(!plugin.problem.empty(), "problem", plugin.problem);
}

Exit run_plugins_list(Context& context) {
  const std::vector<PluginEntry> plugins = context.host().plugins();
  if (context.wants_json()) {
    json::Array entries;
    for (const PluginEntry& plugin : plugins) entries.add(plugin_json(plugin));
    Context::print_json(json::Object().add("plugins", entries));
    return Exit::done;
  }
  Rows rows = {{"NAME", "VERSION", "STATE", "PROVIDES", "FROM"}};
  for (const PluginEntry& plugin : plugins) {
    rows.push_back({plugin.name, plugin.version, plugin.state, joined(plugin.provides, ", "),
                    plugin.shipped ? "shipped" : plugin.directory});
    if (!plugin.problem.empty()) Context::warn(plugin.name + ": " + plugin.problem);
  }
  console::print(columns(rows));
  return Exit::done;
}

}  // namespace

Command plugins_list_command() {
  return {.name = "plugins list",
          .summary = "List the plugins that were found, without loading any",
          .examples = {"tenon plugins list"},
          .run = run_plugins_list};
}

}  // namespace tenon::cli
