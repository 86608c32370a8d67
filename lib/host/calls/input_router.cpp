#include "host/calls/input_router.hpp"

#include <fmt/core.h>

#include "base/strings.hpp"
#include "os/path.hpp"

namespace tenon {
namespace {

std::string file_uri(const std::filesystem::path& folder) {
  std::string uri = "file://";
  for (const char c : os::to_generic_utf8(folder)) {
    const bool is_plain = is_ascii_alnum(c) || contains(std::string_view("/-._~"), c);
    uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

std::string roots_result(const std::vector<Root>& all) {
  json::Array roots;
  for (const Root& root : all)
    roots.add(json::Object().add("uri", root.uri).add_if(!root.name.empty(), "name", root.name));
  return json::Object().add("roots", roots).take();
}

json::View checked_object(const std::string& text, std::string_view handler) {
  if (json::is_valid(text) && json::View(text).is_object()) return json::View(text);
  throw Error(Status::internal, fmt::format("the client's {} handler gave no JSON object", handler));
}

Error not_offered(std::string_view method) {
  return {Status::unsupported,
          fmt::format("the server asked for {}, which this client does not offer", excerpt(method, 80))};
}

}  // namespace

InputRouter::InputRouter(std::string server, const Handlers& handlers, const std::vector<std::filesystem::path>& roots,
                         const InstanceKey& instance_key)
    : server_(std::move(server)),
      handlers_(handlers),
      is_relayed_(instance_key.is_relayed()),
      capabilities_(instance_key.capabilities) {
  for (const auto& folder : roots) configured_roots_.push_back({file_uri(folder), os::to_utf8(folder.filename())});
  if (is_relayed_) return;
  capabilities_ =
      json::Object()
          .add_if(handlers.elicit != nullptr, "elicitation", json::View(R"({"form":{},"url":{}})"))
          .add_if(handlers.sample != nullptr, "sampling", json::Object())
          .add_if(handlers.roots || !roots.empty(), "roots", json::Object().add("listChanged", roots.empty()))
          .take();
}

std::string InputRouter::answer(std::string_view method, json::View params, Peer* client, Call call) const {
  const ClockPause pause(call);
  if (method == "roots/list" && !configured_roots_.empty()) return list_roots();
  if (is_relayed_) return pass_on(method, params, client, call);
  if (method == "elicitation/create") return elicit(params, call);
  if (method == "roots/list" && capabilities()["roots"]) return list_roots();
  if (method == "sampling/createMessage" && handlers_.sample) {
    std::string result = handlers_.sample({server_, params, call});
    checked_object(result, "sampling");
    return result;
  }
  throw not_offered(method);
}

std::string InputRouter::pass_on(std::string_view method, json::View params, Peer* client, Call call) const {
  if (!capabilities()[method.substr(0, method.find('/'))]) throw not_offered(method);
  if (client) return client->ask(method, params, call);
  throw Error(Status::denied, fmt::format("Tenon cannot tell which client {} is for, since several share this server. "
                                          "Set `per_client: true` on the server '{}'.",
                                          excerpt(method, 80), server_));
}

std::string InputRouter::elicit(json::View params, Call call) const {
  const Elicitation question{server_, params, call};
  const ElicitationAnswer answer = handlers_.elicit ? handlers_.elicit(question) : ElicitationAnswer();
  if (answer.action == ElicitationAnswer::Action::decline) return R"({"action":"decline"})";
  if (answer.action == ElicitationAnswer::Action::cancel) return R"({"action":"cancel"})";
  if (question.wants_url()) return R"({"action":"accept"})";

  const json::View given = checked_object(answer.content, "elicitation");
  json::Object content;
  content.add_members(given);
  for (const auto& [name, field] : question.schema()["properties"].members()) {
    if (!given[name].exists()) content.add(name, field["default"]);
  }
  return json::Object().add("action", "accept").add("content", content).take();
}

std::string InputRouter::list_roots() const {
  return roots_result(configured_roots_.empty() ? handlers_.roots(server_) : configured_roots_);
}

std::string InputRouter::with_configured_roots(json::View params) const {
  const std::string configured = roots_result(configured_roots_);
  // Some servers match members in any letter case.
  const auto is_roots = [](const json::Member& member) { return ascii_lower(member.name) == "roots"; };
  json::Object responses;
  for (const auto& [key, response] : params["inputResponses"].members())
    responses.add(key, std::ranges::any_of(response.members(), is_roots) ? json::View(configured) : response);
  return json::Object().add_members(params, {"inputResponses"}).add("inputResponses", responses).take();
}

}  // namespace tenon
