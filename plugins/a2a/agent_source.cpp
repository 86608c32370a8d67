// The `a2a` ToolSource, which presents an A2A agent as a server with one tool.
#include <atomic>
#include <cctype>
#include <tenon/sdk/plugin.hpp>

#include "card.hpp"
#include "delegation.hpp"

namespace tenon::a2a {
namespace {

/// `agent_id`, or else the server's name, with one `_` for each run of what a model can't have in a name.
std::string tool_name_for(const sdk::Setup& setup) {
  const json::View setting = setup.settings["agent_id"];
  if (setting && !setting.is_number() && setting.text().empty()) {
    throw Error(Status::invalid, "`agent_id` is not a name", "Write it with letters, digits, - and _.")
        .at(Stage::config);
  }
  const std::string_view server = setup.endpoint.name();
  std::string name = "a2a_agent_";
  for (const char c : setting.text(setting ? setting.raw() : server.substr(server.find(':') + 1))) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '-' || (byte < 0x80 && std::isalnum(byte) != 0)) {
      name += c;
    } else if (name.back() != '_') {
      name += '_';
    }
  }
  return name;
}

Url configured_url(Endpoint endpoint) {
  if (endpoint.url().empty()) {
    throw Error(Status::invalid, "an A2A agent needs a `url`", "Give its endpoint, its origin or its card.")
        .at(Stage::config);
  }
  return Url::parse(endpoint.url());
}

class AgentSource final : public ToolSource {
 public:
  AgentSource(const sdk::Setup& setup, Peer& /*owner*/)
      : tool_name_(tool_name_for(setup)),
        client_(setup.host.service<HttpClient>(setup.call), setup.endpoint),
        card_(discover(client_, configured_url(setup.endpoint), setup.call)),
        streams_(card_.view()["capabilities"]["streaming"].flag()) {}

  std::string describe(Call /*call*/) override {
    json::Object info;
    info.add("name", card_.view()["name"].text(tool_name_)).add("version", card_.view()["version"].text());
    return json::Object().add("serverInfo", info).add("capabilities", json::View(R"({"tools":{}})")).take();
  }

  std::string list_tools(json::View /*params*/, Call /*call*/) override {
    const json::View title = card_.view()["name"];
    json::Object tool;
    tool.add("name", tool_name_).add_if(title.is_string(), "title", title).add("description", card_.description());
    tool.add("inputSchema", json::View(input_schema));
    return json::Object().add("tools", json::Array().add(tool)).take();
  }

  std::string call_tool(json::View params, Peer& caller, Call call) override {
    if (!params["name"].is(tool_name_)) throw Error(Status::not_found, "this agent's one tool is " + tool_name_);
    const UserMessage message(params["arguments"]);
    Delegation delegation(client_, message, caller);

    std::optional<Error> refusal;
    const size_t first = last_good_route_;
    for (size_t step = 0; step < card_.routes.size(); ++step) {
      const size_t index = (first + step) % card_.routes.size();
      try {
        std::string result = delegate(delegation, card_.routes[index], call);
        last_good_route_ = index;
        return result;
      } catch (const Error& error) {
        const bool is_unreachable_fallback = step > 0 && error.status == Status::unavailable && error.not_run;
        if (delegation.accepted() || !(is_misdirected(error) || is_unreachable_fallback)) throw;
        client_.endpoint().log(LogLevel::debug, "the message was turned away: " + error.message);
        if (!refusal || (is_invalid_request(error) && !is_invalid_request(*refusal))) refusal = error;
      }
    }
    throw std::move(refusal).value_or(Error(Status::internal, "the agent has no address"));
  }

 private:
  std::string delegate(Delegation& delegation, const Route& route, Call call) {
    if (!streams_) return delegation.run(route, false, call);
    try {
      return delegation.run(route, true, call);
    } catch (const Error& error) {
      if (delegation.accepted() || !(refuses_streaming(error) || is_misdirected(error))) throw;
    }
    std::string result = delegation.run(route, false, call);
    streams_ = false;
    return result;
  }

  const std::string tool_name_;
  const Client client_;
  const Card card_;
  std::atomic<bool> streams_;
  std::atomic<size_t> last_good_route_ = 0;
};

}  // namespace
}  // namespace tenon::a2a

TENON_PLUGIN(plugin) {
  plugin.use_tasks();
  plugin.add_source<tenon::a2a::AgentSource>("a2a");
}
