#include "gateway/approval.hpp"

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
        "List the tool under `approvals.allow` in Tenon's config, or use a client with elicitation.")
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

}  // namespace tenon::gateway
