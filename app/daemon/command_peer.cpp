#include "daemon/command_peer.hpp"

namespace tenon::daemon {

void CommandPeer::notify(std::string_view method, json::View params) noexcept {
  if (method == "notifications/message") return;  // it has come by way of the log
  try {
    channel.send(json::Object().add("notify", method).add("params", params), ended.call());
  } catch (const std::exception&) {
    // The command has gone.
  }
}

std::string CommandPeer::ask(std::string_view method, json::View params, Call call) {
  const int64_t number = ++questions_;
  channel.send(json::Object().add("ask", method).add("params", params).add("question", number), ended.call());
  for (;;) {
    std::optional<std::string> message;
    try {
      message = channel.receive(call);
    } catch (const Error&) {
      channel.send(json::Object().add("withdrawn", number), ended.call());
      throw;
    }
    if (!message) throw Error(Status::cancelled, "cancelled");
    const json::View answer(*message);
    if (answer["question"].integer() != number) continue;
    if (answer["error"]) throw decode_error(answer["error"]);
    return std::string(answer["result"].raw());
  }
}

}  // namespace tenon::daemon
