// What the panel does, and the routes to it.
#include "panel/api.hpp"

#include "gateway/server_state.hpp"

namespace tenon::panel {
namespace {

constexpr const char* nothing_more = "{}";

std::string test_server(const ApiCall& call) {
  json::Array names;
  std::optional<Error> failure;
  try {
    for (const Tool& tool : call.host.tools_of(call.server, call.options)) names.add(tool.name);
  } catch (const Error& error) {
    if (error.status == Status::not_found && error.server.empty()) throw;
    failure = error;
  }
  const std::string url = failure && failure->status == Status::auth_required ? failure->detail : "";
  call.sign_ins.begin(call.server, url);
  json::Object result;
  result.add("reachable", !failure).add("tools", names);
  failure ? result.add("error", describe(*failure).add("state", gateway::state_after(*failure)))
          : result.add("error", nullptr);
  return (url.empty() ? result.add("sign_in_url", nullptr) : result.add("sign_in_url", url)).take();
}

std::string trust_server(const ApiCall& call) {
  if (call.host.grant(call.server, call.body["fingerprint"].text())) return nothing_more;
  throw Error(Status::rejected, "the server has changed since its screen was shown", "Read it again.");
}

std::string sign_out_of_server(const ApiCall& call) {
  call.host.logout(call.server, call.options);
  return nothing_more;
}

/// The gateway would not reload, so a change would be stored and yet not be in force.
void require_sound_config(const ApiCall& call) {
  if (const std::optional<Error> broken = call.gateway.config_failure())
    throw Error(Status::rejected, "nothing can be changed while the config is broken: " + broken->message,
                "Mend that file.");
}

std::string flip_switch(const ApiCall& call) {
  require_sound_config(call);
  const json::View on = call.body["on"];
  if (!on.is_bool()) throw Error(Status::invalid, "`on` must be true or false").with_detail("on");
  call.tool.empty() ? call.host.switch_server(call.server, on.flag())
                    : call.host.switch_tool(call.server, call.tool, on.flag());
  return nothing_more;
}

std::string try_tool(const ApiCall& call) {
  RequestOptions options = call.options;
  options.approve = [](const Approval&) { return true; };
  return call.host.call(call.server + ':' + call.tool, call.body.raw(), options).raw;
}

void require_allowed_kind(const ApiCall& call) {
  if (call.allows_commands || call.body["command"].text().empty()) return;
  throw Error(Status::denied, "others can reach this gateway, so its panel adds no commands",
              "Set `gateway.panel_commands: true` in its config file, or add the server there.")
      .with_detail("command");
}

std::string add_entry(const ApiCall& call) {
  require_sound_config(call);
  require_allowed_kind(call);
  call.host.add_panel_entry(call.body);
  return nothing_more;
}

std::string show_entry(const ApiCall& call) { return call.host.panel_entry(call.server); }

std::string replace_entry(const ApiCall& call) {
  require_sound_config(call);
  require_allowed_kind(call);
  if (!call.body["name"].is(call.server))
    throw Error(Status::invalid, "a server's name can't change").with_detail("name");
  const bool cleared = call.host.replace_panel_entry(call.body);
  call.sign_ins.begin(call.server, {});
  return json::Object().add("cleared", cleared).take();
}

std::string remove_entry(const ApiCall& call) {
  require_sound_config(call);
  call.host.remove_panel_entry(call.server);
  call.sign_ins.begin(call.server, {});
  return nothing_more;
}

struct ApiRoute {
  std::string_view method;
  std::string_view path;  ///< The first `*` is a server, and the second a tool.
  std::string (*answer)(const ApiCall&);
  int status = 200;
};

constexpr auto api_routes = std::to_array<ApiRoute>({
    {"GET", "api/overview", show_overview},
    {"GET", "api/search", show_search},
    {"GET", "api/audit", show_audit},
    {"POST", "api/servers", add_entry, 201},
    {"DELETE", "api/servers/*", remove_entry},
    {"GET", "api/servers/*/entry", show_entry},
    {"PUT", "api/servers/*/entry", replace_entry},
    {"GET", "api/servers/*/logs", show_logs},
    {"GET", "api/servers/*/screen", show_screen},
    {"POST", "api/servers/*/trust", trust_server},
    {"POST", "api/servers/*/test", test_server},
    {"POST", "api/servers/*/logout", sign_out_of_server},
    {"PUT", "api/servers/*/switch", flip_switch},
    {"GET", "api/servers/*/tools", show_tools},
    {"PUT", "api/servers/*/tools/*/switch", flip_switch},
    {"POST", "api/servers/*/tools/*/call", try_tool},
});

/// What stands for each `*`. Nothing if the path is another.
std::optional<std::vector<std::string>> match_route(const ApiRoute& route, const std::vector<std::string>& path) {
  const std::vector<std::string> pattern = path_segments(route.path);
  if (pattern.size() != path.size()) return std::nullopt;
  std::vector<std::string> names;
  for (size_t index = 0; index < path.size(); ++index) {
    if (pattern[index] == "*" ? path[index].empty() : pattern[index] != path[index]) return std::nullopt;
    if (pattern[index] == "*") names.push_back(path[index]);
  }
  return names;
}

}  // namespace

ApiAnswer answer_api(ApiCall call, std::string_view method, const std::vector<std::string>& path) {
  for (const ApiRoute& route : api_routes) {
    auto names = route.method == method ? match_route(route, path) : std::nullopt;
    if (!names) continue;
    names->resize(2);
    call.server = names->front();
    call.tool = names->back();
    return {route.status, route.answer(call)};
  }
  throw Error(Status::not_found, "the panel's API has no such route");
}

}  // namespace tenon::panel
