#include "gateway/backends/apps.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tenon/mcp/apps.hpp>

#include "gateway/backends/merged_tools.hpp"
#include "gateway/backends/resource_uris.hpp"
#include "gateway/errors.hpp"

namespace tenon::gateway {
namespace {

using ToolsByServer = std::map<std::string, std::vector<Tool>>;

/// Those that are known to have an app. Starts nothing.
ToolsByServer servers_with_apps(const Request& request) {
  ToolsByServer servers;
  if (!request.client->shows_apps()) return servers;
  const auto belongs_to_app = [](const Tool& tool) { return mcp::apps::belongs_to_app(json::View(tool.definition)); };
  for (const ServerActivity& source : request.host->activity()) {
    if (!source.enabled) continue;
    try {
      std::vector<Tool> tools = request.host->tools_of(source.name, lookup_options(request, Freshness::stored));
      if (std::ranges::any_of(tools, belongs_to_app)) servers.emplace(source.name, std::move(tools));
    } catch (const Error&) {
      // A listing says what is wrong.
    }
  }
  return servers;
}

std::multimap<std::string, const Tool*> tools_for_pages(const ToolsByServer& servers) {
  std::multimap<std::string, const Tool*> by_own_name;
  for (const auto& [server, tools] : servers) {
    for (const Tool& tool : tools) {
      if (mcp::apps::is_visible_to("app", json::View(tool.definition))) by_own_name.emplace(tool.name, &tool);
    }
  }
  return by_own_name;
}

std::string visible_only_to(std::string_view whom, json::View tool, const std::string& name) {
  const json::View meta = tool["_meta"];
  json::Object ui;
  ui.add_members(meta["ui"], {"visibility"}).add("visibility", json::Array().add(whom));
  return json::Object()
      .add("name", name)
      .add_members(tool, {"name", "_meta"})
      .add("_meta", json::Object().add_members(meta, {"ui"}).add("ui", ui))
      .take();
}

bool lists_resource(const Request& request, const std::string& server, const std::string& uri) try {
  const ResourceCatalog listed = request.host->resources(server, lookup_options(request, Freshness::cached));
  const auto fits = [&](const Resource& pattern) {
    return uri.starts_with(pattern.uri.substr(0, pattern.uri.find('{')));
  };
  return std::ranges::count(listed.resources, uri, &Resource::uri) > 0 || std::ranges::any_of(listed.templates, fits);
} catch (const Error&) {
  return false;
}

bool is_public_uri(const Request& request, const std::string& uri) {
  return std::ranges::any_of(request.host->activity(), [&](const ServerActivity& source) {
    return uri.starts_with(ResourceUris().public_uri(source.name, "")) ||
           uri.starts_with(ResourceUris().public_uri(source.name, mcp::apps::uri_scheme));
  });
}

}  // namespace

std::string with_public_page(const std::string& server, json::View meta) {
  std::string rewritten(meta.raw());
  if (meta["ui"]["resourceUri"]) {
    const std::string ui = ResourceUris().with_public_uri(server, meta["ui"], "resourceUri");
    rewritten = json::Object().add_members(meta, {"ui"}).add("ui", json::View(ui)).take();
  }
  // The extension's older key, and ChatGPT's.
  for (const char* key : {"ui/resourceUri", "openai/outputTemplate"})
    rewritten = ResourceUris().with_public_uri(server, json::View(rewritten), key);
  return rewritten;
}

void fit_list_to_apps(const Request& request, std::vector<std::string>& tools) {
  const ToolsByServer servers = servers_with_apps(request);
  if (servers.empty()) return;
  std::set<std::string> of_apps;
  for (const auto& [server, own] : servers) {
    for (const Tool& tool : own) of_apps.insert(tool.wire_name);
  }
  std::set<std::string> listed;
  for (std::string& tool : tools) {
    const std::string name = json::View(tool)["name"].text();
    if (!of_apps.contains(name)) tool = visible_only_to("model", json::View(tool), name);
    listed.insert(name);
  }
  const auto for_pages = tools_for_pages(servers);
  for (const auto& [name, tool] : for_pages) {
    if (listed.contains(name) || for_pages.count(name) > 1) continue;
    const std::string definition = under_wire_name(*tool);
    tools.push_back(visible_only_to("app", json::View(definition), name));
  }
}

std::optional<std::string> tool_of_app(const Request& request, const std::string& name) {
  const ToolsByServer servers = servers_with_apps(request);
  const auto for_pages = tools_for_pages(servers);
  const auto [first, end] = for_pages.equal_range(name);
  if (first == end) return std::nullopt;
  if (std::next(first) == end) return first->second->id();
  throw Error(Status::invalid,
              "an app's call to " + shown(name) + " could be for " + first->second->source.text() + " or " +
                  std::next(first)->second->source.text(),
              "Serve one of them by itself, with `tenon serve --passthrough`.");
}

std::optional<std::string> server_of_app_resource(const Request& request, const std::string& uri) {
  if (!request.client->shows_apps() || is_public_uri(request, uri)) return std::nullopt;
  ToolsByServer servers = servers_with_apps(request);
  if (servers.size() > 1)
    std::erase_if(servers, [&](const auto& server) { return !lists_resource(request, server.first, uri); });
  return servers.size() == 1 ? std::optional(servers.begin()->first) : std::nullopt;
}

}  // namespace tenon::gateway
