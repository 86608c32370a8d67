// What the panel shows.
#include <deque>
#include <tenon/text.hpp>

#include "gateway/server_state.hpp"
#include "panel/api.hpp"

namespace tenon::panel {
namespace {

constexpr size_t most_recent_lines = 200;

std::string_view name_of(Switch position) {
  constexpr std::array<std::string_view, 4> names{"on", "off", "locked", "held"};
  return names.at(static_cast<size_t>(position));
}

RequestOptions with_freshness(RequestOptions options, Freshness freshness) {
  options.freshness = freshness;
  return options;
}

json::Object tool_view(const Tool& tool, Switch position) {
  return json::Object()
      .add("server", tool.source.text())
      .add("name", tool.name)
      .add("description", printable(tool.description()))
      .add("inputSchema", tool.input_schema())
      .add("read_only", tool.read_only)
      .add("destructive", tool.destructive)
      .add("switch", name_of(position));
}

std::optional<size_t> count_stored_tools(const ApiCall& call, const ServerEntry& entry) {
  if (!entry.enabled || entry.trust != Trust::trusted) return std::nullopt;
  try {
    const auto tools = call.host.tool_switches(entry.name, with_freshness(call.options, Freshness::stored));
    if (tools.empty()) return std::nullopt;
    return std::ranges::count(tools, Switch::on, [](const auto& tool) { return tool.second; });
  } catch (const Error&) {
    return std::nullopt;  // its activity has the failure
  }
}

json::Object server_view(const ApiCall& call, const ServerEntry& entry, std::optional<size_t> tools,
                         ServerActivity activity) {
  if (const std::optional<Error> failure = call.sign_ins.failure_of(entry.name)) activity.failure = failure;
  json::Object view;
  view.add("name", entry.name).add("description", printable(entry.description)).add("transport", entry.transport);
  view.add("target", spelled_out(entry.target)).add("origin", printable(entry.origin)).add("product", entry.product);
  view.add("state", gateway::state_of(activity, entry.trust == Trust::trusted))
      .add("switch", name_of(entry.panel_switch))
      .add("signed_in", call.host.has_sign_in(entry.name));
  activity.failure ? view.add("error", describe(*activity.failure)) : view.add("error", nullptr);
  return tools ? view.add("tools", *tools) : view.add("tools", nullptr);
}

json::Array server_views(const ApiCall& call, const Roster& roster) {
  std::vector<std::optional<size_t>> counts;
  for (const ServerEntry& entry : roster.servers) counts.push_back(count_stored_tools(call, entry));
  std::map<std::string, ServerActivity> activities;
  for (const ServerActivity& activity : call.host.activity()) activities.emplace(activity.name, activity);
  json::Array servers;
  for (size_t index = 0; index < counts.size(); ++index)
    servers.add(server_view(call, roster.servers[index], counts[index], activities.at(roster.servers[index].name)));
  return servers;
}

}  // namespace

std::string show_overview(const ApiCall& call) {
  Roster roster = call.host.roster();
  for (std::string& warning : roster.warnings) warning = printable(warning);
  json::Array plugins;
  for (const PluginEntry& plugin : call.host.plugins()) {
    plugins.add(json::Object()
                    .add("name", printable(plugin.name))
                    .add("version", printable(plugin.version))
                    .add("description", printable(plugin.description))
                    .add("state", plugin.state)
                    .add("shipped", plugin.shipped)
                    .add("provides", plugin.provides)
                    .add("servers", plugin.servers)
                    .add("problem", printable(plugin.problem)));
  }
  json::Object overview;
  overview.add("servers", server_views(call, roster)).add("plugins", plugins).add("warnings", roster.warnings);
  const std::optional<Error> broken = call.gateway.config_failure();
  return (broken ? overview.add("config_error", describe(*broken)) : overview.add("config_error", nullptr)).take();
}

std::string show_tools(const ApiCall& call) {
  json::Array tools;
  for (const auto& [tool, position] :
       call.host.tool_switches(call.server, with_freshness(call.options, Freshness::cached)))
    tools.add(tool_view(tool, position));
  return json::Object().add("tools", tools).take();
}

std::string show_logs(const ApiCall& call) {
  json::Array entries;
  for (const LogEntry& entry : call.host.logs(call.server, most_recent_lines)) {
    entries.add(json::Object()
                    .add("time", printable(entry.time))
                    .add("origin", entry.origin == LogEntry::Origin::tenon ? "tenon" : "server")
                    .add("level", to_string(entry.level))
                    .add("text", printable(entry.text)));
  }
  return json::Object().add("entries", entries).take();
}

std::string show_screen(const ApiCall& call) {
  const TrustScreen screen = call.host.screen(call.server);
  return json::Object()
      .add("trust", to_string(screen.trust))
      .add("fingerprint", screen.fingerprint)
      .add("text", to_text(screen))
      .add("storable", screen.storable)
      .take();
}

std::string show_search(const ApiCall& call) {
  constexpr size_t most_results = 50;
  const SearchResult found =
      call.host.search(query_value(call.target, "q"), most_results, with_freshness(call.options, Freshness::stored));
  json::Array tools;
  for (const Tool& tool : found.tools) tools.add(tool_view(tool, Switch::on));
  return json::Object().add("tools", tools).add("unlisted", found.unlisted).take();
}

std::string show_audit(const ApiCall& call) {
  if (!call.host.has_audit_log()) return R"({"enabled":false,"entries":[]})";
  std::deque<std::string> recent;
  call.host.read_audit([&](json::View line) {
    recent.emplace_back(line.raw());
    if (recent.size() > most_recent_lines) recent.pop_front();
  });
  json::Array entries;
  for (const std::string& line : recent) entries.add(json::View(line));
  return json::Object().add("enabled", true).add("entries", entries).take();
}

}  // namespace tenon::panel
