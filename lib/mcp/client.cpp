// The MCP client, and the subscription through which a stateless server tells it of changes.
#include "mcp/client.hpp"

#include <fmt/core.h>

#include <set>
#include <string>
#include <tenon/mcp/protocol.hpp>
#include <tenon/mutex.hpp>
#include <tenon/task.hpp>

#include "base/time.hpp"
#include "mcp/connection.hpp"
#include "mcp/memory.hpp"
#include "mcp/pagination.hpp"

namespace tenon::mcp {

/// A task that keeps a `subscriptions/listen` request open. A stateless server reports changes in no other way.
class SubscriptionListener {
 public:
  /// `connection` and `owner` must outlive this.
  SubscriptionListener(Connection& connection, Peer& owner, json::View server_capabilities);
  ~SubscriptionListener();
  SubscriptionListener(const SubscriptionListener&) = delete;
  SubscriptionListener& operator=(const SubscriptionListener&) = delete;

  /// These two change the set of subscriptions, and return once the server has acknowledged the new set.
  void follow_lists(Call call);
  void follow_resource(const std::string& uri, bool follow, Call call);

  /// Give it each `notifications/subscriptions/acknowledged`.
  void acknowledged(json::View params);

 private:
  static constexpr Millis first_pause{250};

  void renew(Call call);
  uint64_t restart_request() TENON_REQUIRES(mutex_);  ///< Gives the number of the new set.
  void run();
  /// Keeps one request open until it ends. If the server ends it, this lengthens `pause` and waits that long.
  void listen(CallScope& open, Millis& pause);
  std::string params() const TENON_REQUIRES(mutex_);
  void report_all_changed();

  Connection& connection_;
  Peer& owner_;
  std::vector<std::string> changing_lists_;
  CallScope lifetime_;

  Mutex mutex_;
  Condition changed_;
  bool follows_lists_ TENON_GUARDED_BY(mutex_) = false;
  std::set<std::string> resources_ TENON_GUARDED_BY(mutex_);
  CallScope* open_request_ TENON_GUARDED_BY(mutex_) = nullptr;
  std::atomic<int64_t> open_id_ = 0;
  uint64_t wanted_ TENON_GUARDED_BY(mutex_) = 0;  ///< These three count changes to the set.
  uint64_t requested_ TENON_GUARDED_BY(mutex_) = 0;
  uint64_t answered_ TENON_GUARDED_BY(mutex_) = 0;
  std::optional<Error> refusal_ TENON_GUARDED_BY(mutex_);
  bool may_have_missed_changes_ TENON_GUARDED_BY(mutex_) = false;
  Task task_ TENON_GUARDED_BY(mutex_);
};

SubscriptionListener::SubscriptionListener(Connection& connection, Peer& owner, json::View server_capabilities)
    : connection_(connection), owner_(owner) {
  for (const char* list : {"tools", "prompts", "resources"}) {
    if (server_capabilities[list]["listChanged"].flag()) changing_lists_.emplace_back(list);
  }
}

SubscriptionListener::~SubscriptionListener() {
  lifetime_.cancel();
  task_.join();
}

void SubscriptionListener::follow_lists(Call call) {
  if (changing_lists_.empty()) return;
  {
    const MutexLock lock(mutex_);
    follows_lists_ = true;
  }
  renew(call);
}

void SubscriptionListener::follow_resource(const std::string& uri, bool follow, Call call) {
  {
    const MutexLock lock(mutex_);
    if (follow ? !resources_.insert(uri).second : resources_.erase(uri) == 0) return;
  }
  try {
    renew(call);
  } catch (const Error&) {
    // A resource that the server refuses would spoil every later request for the set.
    const MutexLock lock(mutex_);
    if (follow && resources_.erase(uri) > 0) restart_request();
    throw;
  }
}

uint64_t SubscriptionListener::restart_request() {
  if (open_request_) open_request_->cancel();
  return ++wanted_;
}

void SubscriptionListener::renew(Call call) {
  UniqueLock lock(mutex_);
  const uint64_t mine = restart_request();
  if (!task_.joinable()) task_ = Task([this] { run(); });
  lock.unlock();
  wait_until(call, mutex_, changed_, [&]() TENON_REQUIRES(mutex_) {
    if (answered_ >= mine && refusal_) throw Error(*refusal_);
    return answered_ >= mine;
  });
}

void SubscriptionListener::acknowledged(json::View params) {
  const std::optional<int64_t> id = params["_meta"][meta::subscription_id].integer();
  UniqueLock lock(mutex_);
  if (id && *id != open_id_) return;  // it is about a set that has been replaced
  answered_ = requested_;
  refusal_.reset();
  changed_.notify_all();
  const bool missed = std::exchange(may_have_missed_changes_, false);
  lock.unlock();
  if (missed) report_all_changed();
}

void SubscriptionListener::report_all_changed() {
  for (const std::string& list : changing_lists_) owner_.notify("notifications/" + list + "/list_changed", {});
  UniqueLock lock(mutex_);
  const auto followed = resources_;
  lock.unlock();
  for (const std::string& uri : followed) {
    owner_.notify("notifications/resources/updated", json::Object().add("uri", uri).view());
  }
}

std::string SubscriptionListener::params() const {
  json::Object wanted;
  for (const std::string& list : changing_lists_) wanted.add_if(follows_lists_, list + "ListChanged", true);
  wanted.add_if(!resources_.empty(), "resourceSubscriptions", resources_);
  return json::Object().add("notifications", wanted).take();
}

void SubscriptionListener::run() {
  for (Millis pause = first_pause; !lifetime_.call().cancelled();) {
    CallScope open(lifetime_.call());
    try {
      listen(open, pause);
    } catch (const std::bad_alloc&) {
      wait_for_end(CallScope(open.call(), pause));
    }
    const MutexLock lock(mutex_);
    open_request_ = nullptr;
  }
}

void SubscriptionListener::listen(CallScope& open, Millis& pause) {
  constexpr Millis longest_pause = std::chrono::minutes(1);
  UniqueLock lock(mutex_);
  const std::string wanted = params();
  requested_ = wanted_;
  open_id_ = 0;  // or a late acknowledgement of the last set would count for this one
  open_request_ = &open;
  lock.unlock();

  const Clock::time_point start = Clock::now();
  Error ending(Status::unavailable, "the server ended the subscription");
  try {
    connection_.request({"subscriptions/listen", json::View(wanted)}, open, [&](int64_t id) { open_id_ = id; });
  } catch (Error& error) {
    ending = std::move(error);
  }
  if (ending.status == Status::cancelled) return;
  lock.lock();
  refusal_ = std::move(ending);
  answered_ = requested_;
  may_have_missed_changes_ = true;
  changed_.notify_all();
  lock.unlock();
  pause = Clock::now() - start > longest_pause ? first_pause : std::min(pause * 2, longest_pause);
  wait_for_end(CallScope(open.call(), pause));  // a new set cuts it short
}

Client::Client(const ConnectOptions& options, Endpoint endpoint, Peer& owner, const Limits& limits, Call call)
    : endpoint_(endpoint),
      owner_(owner),
      limits_(limits),
      session_(negotiate(options, {endpoint, this, limits.max_json_depth}, call)) {
  if (!session_.connection->is_stateless()) return;
  const MutexLock lock(listener_mutex_);
  listener_ =
      std::make_unique<SubscriptionListener>(*session_.connection, static_cast<Peer&>(*this), server_capabilities());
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
  constexpr Millis timeout = std::chrono::seconds(2);
  try {
    if (listener_) listener_->follow_lists(CallScope(call, timeout));
  } catch (const Error& error) {
    endpoint_.log(LogLevel::info, "the server has not agreed to report changes: " + error.message);
  }
}

void Client::notify(std::string_view method, json::View params) noexcept {
  if (method.ends_with("/list_changed") || method == "notifications/resources/updated") cache_.invalidate();
  if (method != "notifications/subscriptions/acknowledged") return owner_.notify(method, params);
  const MutexLock lock(listener_mutex_);
  SubscriptionListener* const listener = listener_to_notify_;
  if (listener) unless_out_of_memory([&] { listener->acknowledged(params); });
}

std::string Client::describe(Call /*call*/) { return session_.description; }

RequestRounds Client::rounds_for(const Request& request, Call call) const {
  return {*session_.connection, request, limits_.max_input_rounds, call};
}

std::string Client::list_tools(json::View params, Call call) {
  return record_traits(rounds_for({"tools/list", params}, call).finish());
}

std::string Client::record_traits(std::string page) {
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

[[gnu::noinline]] bool Client::apply_traits(Request& request) {
  request.header_params.clear();
  UniqueLock lock(traits_mutex_);
  const auto found = traits_.empty() ? traits_.end() : traits_.find(request.params["name"].text());
  if (found == traits_.end()) return false;
  const ToolCallTraits traits = found->second;
  lock.unlock();
  const json::View arguments = request.arguments.exists() ? request.arguments : request.params["arguments"];
  request.header_params = header_values(traits.header_params, arguments);
  return traits.needs_task && request.leave != Relay::Leave::everything;
}

std::string Client::call_tool(json::View params, Peer& caller, Call call) {
  return send({"tools/call", params, &caller}, call);
}

std::string Client::request(std::string_view method, json::View params, Peer& caller, Call call) {
  return send({method, params, &caller}, call);
}

std::string Client::call_with_traits(Request& request, Call call) {
  for (bool is_first = true;; is_first = false) {
    try {
      const bool is_task = apply_traits(request);
      RequestRounds rounds = rounds_for(request, call);
      return is_task ? rounds.finish_as_task() : rounds.finish();
    } catch (const Error& error) {
      if (!is_first || code_of(error) != code::header_mismatch || !error.not_run) throw;
    }
    refresh_traits(call);  // the tool's annotations may have changed since it was listed
  }
}

[[gnu::noinline]] void Client::refresh_traits(Call call) {
  collect_pages(
      tool_list, [&](json::View page) { return list_tools(page, call); }, limits_, endpoint_);
}

[[gnu::noinline]] void Client::widen_log_level(json::View params, Call call) {
  if (session_.connection->is_stateless()) return;
  const json::View wanted = params["_meta"][meta::log_level];
  if (!wanted) return;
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

std::string Client::send(Request&& request, Call call) {
  widen_log_level(request.params, call);
  return request.method == "tools/call" ? call_with_traits(request, call) : send_other(request, call);
}

[[gnu::noinline]] std::string Client::send_other(Request& request, Call call) {
  const std::string_view method = request.method;
  const json::View params = request.params;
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
  const bool is_cacheable = session_.connection->is_stateless() && request.leave != Relay::Leave::everything &&
                            !params["requestState"] && !params["inputResponses"] &&
                            (method == "resources/read" || method.ends_with("/list"));
  const std::string key = is_cacheable ? fmt::format("{} {}", method, params.raw()) : "";
  if (auto cached = is_cacheable ? cache_.find(key) : std::nullopt) return std::move(*cached);

  const uint64_t epoch = cache_.epoch();
  const bool may_take_long = method == "resources/read" || method == "prompts/get" || method == "tasks/result";
  if (!may_take_long) request.caller = nullptr;
  RequestRounds rounds = rounds_for(request, call);
  std::string result = rounds.finish();
  if (is_cacheable && rounds.was_direct()) cache_.store(key, result, epoch);
  return result;
}

}  // namespace tenon::mcp
