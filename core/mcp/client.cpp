#include "mcp/client.hpp"

#include <fmt/core.h>

#include "mcp/protocol.hpp"

namespace tenon::mcp {

Client::Client(const Dialing& dialing, Endpoint endpoint, Peer& owner, const config::Limits& limits, Call call)
    : endpoint_(endpoint),
      owner_(owner),
      limits_(limits),
      session_(negotiate(dialing, {endpoint, this, limits.max_json_depth}, call)) {
  if (!session_.connection->is_stateless()) return;
  const std::lock_guard lock(listener_mutex_);
  listener_ =
      std::make_unique<Listener>(*session_.connection, owner_, json::View(session_.description)["capabilities"]);
}

Client::~Client() {
  std::unique_lock lock(listener_mutex_);
  std::unique_ptr<Listener> listener = std::move(listener_);
  lock.unlock();
  listener.reset();
  session_.connection.reset();  // while this object is still whole: the transport may call notify()
}

void Client::follow_changes(Call call) {
  constexpr Millis patience = std::chrono::seconds(2);
  try {
    if (listener_) listener_->follow_lists(CallScope(call, patience));
  } catch (const Error& error) {
    endpoint_.log(LogLevel::info, "the server has not agreed to report changes: " + error.message);
  }
}

void Client::notify(std::string_view method, json::View params) noexcept {
  if (method != "notifications/subscriptions/acknowledged") return owner_.notify(method, params);
  const std::lock_guard lock(listener_mutex_);
  if (listener_) listener_->acknowledged();
}

std::string Client::describe(Call /*call*/) { return session_.description; }

std::string Client::list_tools(json::View params, Call call) { return complete({"tools/list", params}, call); }

std::string Client::call_tool(json::View params, Peer& caller, Call call) {
  return complete({"tools/call", params, &caller}, call);
}

std::string Client::request(std::string_view method, json::View params, Peer& caller, Call call) {
  return complete({method, params, &caller}, call);
}

std::string Client::complete(const Request& request, Call call) const {
  std::string result = session_.connection->request(request, call);
  if (!session_.connection->is_stateless()) return result;
  const json::View type = json::View(result)["resultType"];
  if (!type || type.is("complete")) return result;
  throw Error(Status::protocol,
              fmt::format("the server gave a result of the type {}, which Tenon did not ask for", type.raw()));
}

}  // namespace tenon::mcp
