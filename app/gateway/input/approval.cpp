#include "gateway/input/approval.hpp"

#include <fmt/format.h>

#include <tenon/text.hpp>

namespace tenon::gateway {

std::string approval_form(const Client& client, const Approval& approval) {
  const std::string tool = spelled_out(approval.tool.id());
  const json::View modes = client.capabilities()["elicitation"];
  if (!modes || (modes["url"] && !modes["form"])) {
    throw Error(
        Status::denied,
        fmt::format("the call to {} is denied: it needs approval, and this client offers no elicitation to ask with",
                    tool),
        "Tell the user, who alone may list the tool under `approvals.allow`, or can use a client with elicitation.")
        .at(Stage::call)
        .before_it_ran();
  }
  std::string message = fmt::format("Allow the call to {}?", tool);
  if (approval.tool.destructive) message += " Its server marks it as destructive.";
  for (const auto& [name, value] : approval.arguments.members())
    message += fmt::format("\n{}: {}", spelled_out(name), spelled_out(value.raw()));
  return json::Object()
      .add("message", message)
      .add("requestedSchema", json::View(R"({"type":"object","properties":{}})"))
      .take();
}

bool verdict_in(json::View answer, const Approval& approval) {
  if (is_accepted(answer) || answer["action"].is("decline")) return is_accepted(answer);
  throw Error(Status::denied,
              fmt::format("the call to {} did not run: it needs approval, and nobody answered. The question was "
                          "dismissed, as it is by an agent that runs with no person at it",
                          spelled_out(approval.tool.id())),
              "Tell the user, who alone may approve it or list the tool under `approvals.allow`.")
      .at(Stage::call)
      .before_it_ran();
}

}  // namespace tenon::gateway
