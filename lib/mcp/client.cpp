#include "mcp/client.hpp"

#include <fmt/core.h>

#include <tenon/mcp/protocol.hpp>

#include "mcp/pagination.hpp"

namespace tenon::mcp {

Client::Client(const ConnectOptions& connect_options, Endpoint endpoint, Peer& owner, const Limits& limits, Call call)
    : endpoint_(endpoint),
      owner_(owner),
      limits_(limits),
      session_(negotiate(connect_options, {endpoint, this, limits.max_json_depth}, call)) {
  if (!session_.connection->is_stateless()) return;
  const MutexLock lock(listener_mutex_);
  listener_ = std::make_unique<Listener>(*session_.connection, static_cast<Peer&>(*this), server_capabilities());
  listener_to_notify_ = listener_.get();
}

Client::~Client() {
  UniqueLock lock(listener_mutex_);
  listener_to_notify_ = nullptr;
  lock.unlock();
  listener_.reset();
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
  if (method.ends_with("/list_changed") || method == "notifications/resources/updated") cache_.forget();
  if (method != "notifications/subscriptions/acknowledged") return owner_.notify(method, params);
  const MutexLock lock(listener_mutex_);
  if (listener_to_notify_) listener_to_notify_->acknowledged(params);
}

std::string Client::describe(Call /*call*/) { return session_.description; }

RequestRounds Client::converse(const Request& request, Call call) const {
  return {*session_.connection, request, limits_.max_input_rounds, call};
}

std::string Client::list_tools(json::View params, Call call) {
  return learn_traits(converse({"tools/list", params}, call).finish());
}

std::string Client::learn_traits(std::string page) {
  const Connection& connection = *session_.connection;
  const bool sends_headers = connection.is_stateless() && connection.traits().per_request_stream;
  const bool runs_tasks = !connection.is_stateless() && server_capabilities()["tasks"]["requests"]["tools"]["call"];
  if (!sends_headers && !runs_tasks) return page;

  json::Array callable;
  each_listed(tool_list, json::View(page), [&](json::View tool) {
    const std::string name = tool["name"].text();
    ToolCallTraits traits{{}, runs_tasks && tool["execution"]["taskSupport"].is("required")};
    try {
      if (sends_headers) traits.header_params = header_params_of(tool["inputSchema"]);
    } catch (const Error& error) {
      return endpoint_.log(LogLevel::warning, fmt::format("the tool '{}' is left out: {}", name, error.message));
    }
    callable.add(tool);
    const MutexLock lock(traits_mutex_);
    traits_.erase(name);
    if (traits_.size() >= limits_.max_tools) traits_.clear();
    if (traits.needs_task || !traits.header_params.empty()) traits_.emplace(name, std::move(traits));
  });
  return json::Object().add_members(json::View(page), {"tools"}).add("tools", callable).take();
}

Client::ToolCallTraits Client::traits_of(const std::string& tool) {
  const MutexLock lock(traits_mutex_);
  const auto found = traits_.find(tool);
  return found == traits_.end() ? ToolCallTraits() : found->second;
}

std::string Client::call_tool(json::View params, Peer& caller, Call call) {
  return send("tools/call", params, caller, Relay::Leave::nothing, call);
}

std::string Client::request(std::string_view method, json::View params, Peer& caller, Call call) {
  return send(method, params, caller, Relay::Leave::nothing, call);
}

std::string Client::call_with_traits(const Request& request, Call call) {
  try {
    return call_once(request, call);
  } catch (const Error& error) {
    if (code_of(error) != code::header_mismatch || !error.not_run) throw;
  }
  // The tool's annotations may have changed since it was listed.
  collect_pages(
      tool_list, [&](json::View page) { return list_tools(page, call); }, limits_, endpoint_);
  return call_once(request, call);
}

std::string Client::call_once(Request request, Call call) {
  const json::View params = request.params;
  const ToolCallTraits traits = traits_of(params["name"].text());

  if (!traits.header_params.empty()) request.header_params = header_values(traits.header_params, params["arguments"]);
  const bool waits_for_task = traits.needs_task && request.leave != Relay::Leave::everything;
  return waits_for_task ? converse(request, call).finish_as_task() : converse(request, call).finish();
}

void Client::widen_log_level(json::View params, Call call) {
  const json::View wanted = params["_meta"][meta::log_level];
  if (!wanted || session_.connection->is_stateless()) return;
  const auto level =
      static_cast<size_t>(std::find(log_levels.begin(), log_levels.end(), wanted.text()) - log_levels.begin());
  if (level >= log_level_ || !server_capabilities()["logging"]) return;
  log_level_ = level;
  try {
    session_.connection->request({"logging/setLevel", json::Object().add("level", wanted).view()},
                                 CallScope(call, std::chrono::seconds(2)));
  } catch (const Error& error) {
    endpoint_.log(LogLevel::info, "could not set the log level: " + error.message);
  }
}

std::string Client::send(std::string_view method, json::View params, Peer& caller, Relay::Leave leave, Call call) {
  widen_log_level(params, call);
  if (method == "tools/call") return call_with_traits({method, params, &caller, {}, leave}, call);
  if (method.starts_with("notifications/")) {
    if (!session_.connection->is_stateless()) session_.connection->notify(method, params, call);
    return "{}";
  }
  if (method == "resources/subscribe" || method == "resources/unsubscribe") {
    if (!server_capabilities()["resources"]["subscribe"].flag())
      throw Error(Status::unsupported, "the server offers no subscriptions to resources");
    if (listener_) {
      listener_->follow_resource(params["uri"].text(), method == "resources/subscribe", call);
      return "{}";
    }
  }
  const bool is_cacheable = session_.connection->is_stateless() && leave != Relay::Leave::everything &&
                            !params["requestState"] && !params["inputResponses"] &&
                            (method == "resources/read" || method.ends_with("/list"));
  const std::string key = is_cacheable ? fmt::format("{} {}", method, params.raw()) : "";
  if (auto cached = is_cacheable ? cache_.find(key) : std::nullopt) return std::move(*cached);

  const uint64_t epoch = cache_.epoch();
  const bool may_take_long = method == "resources/read" || method == "prompts/get" || method == "tasks/result";
  const Request request{method, params, may_take_long ? &caller : nullptr, {}, leave};
  RequestRounds conversation = converse(request, call);
  std::string result = conversation.finish();
  if (is_cacheable && conversation.was_direct()) cache_.keep(key, result, epoch);
  return result;
}

}  // namespace tenon::mcp
