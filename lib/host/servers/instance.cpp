#include "host/servers/instance.hpp"

#include <fmt/core.h>

#include <tenon/eviction.hpp>
#include <tenon/json/canonical.hpp>
#include <tenon/mcp/apps.hpp>
#include <tenon/optional.hpp>

#include "base/parallel.hpp"
#include "base/strings.hpp"
#include "config/implied_root.hpp"
#include "host/calls/request_context.hpp"

namespace tenon {
namespace {

json::Object features_among(json::View offered, std::initializer_list<std::string_view> known) {
  json::Object features;
  for (const std::string_view name : known) features.add_if(offered[name].is_object(), name, json::Object());
  return features;
}

/// Returns the capabilities that can be relayed, in a canonical form, so that clients which differ in nothing else
/// share a process.
std::string relayable(json::View offered, bool has_configured_roots, bool has_clients_roots) {
  const json::View elicitation = offered["elicitation"];
  const json::View sampling = offered["sampling"];
  const json::View roots = offered["roots"];
  json::Object kept;
  if (elicitation) {
    const json::Object modes = features_among(elicitation, {"form", "url"});
    kept.add("elicitation", modes.empty() ? json::View(R"({"form":{}})") : modes.view());
  }
  if (sampling) kept.add("sampling", features_among(sampling, {"context", "tools"}));
  if (has_clients_roots || has_configured_roots)
    kept.add("roots", json::Object().add("listChanged", !has_configured_roots && roots["listChanged"].flag()));
  if (mcp::apps::is_offered_in(offered)) {
    const std::vector<std::string> types = offered["extensions"][mcp::apps::extension]["mimeTypes"].texts();
    kept.add("extensions", json::Object().add(mcp::apps::extension, json::Object().add("mimeTypes", types)));
  }
  return kept.take();
}

bool is_unused(const std::shared_ptr<Instance>& instance) {
  return instance.use_count() == 1 && instance->subscribers.uris().empty();
}

bool is_abandoned(const Instance& instance) { return !instance.key.owner_id.empty() && instance.key.owner.expired(); }

SlotUsage slot_usage_of(const InstanceKey& key) {
  const auto owner = std::dynamic_pointer_cast<Evictable>(key.owner.lock());
  return owner ? owner->slot_usage() : SlotUsage();
}

using Instances = std::map<std::string, std::shared_ptr<Instance>>;

/// Returns the running instance to stop in favour of `new_key`, or the end if there is none.
Instances::iterator instance_to_evict(const InstanceKey& new_key, Instances& instances) {
  std::vector<Instances::iterator> candidates;
  std::vector<SlotUsage> holders;
  for (auto one = instances.begin(); one != instances.end(); ++one) {
    if (one->second->key.owner_id.empty() || !one->second->is_running()) continue;
    candidates.push_back(one);
    holders.push_back(slot_usage_of(one->second->key));
    if (!is_unused(one->second)) holders.back().idle = {};
  }
  const std::optional<size_t> chosen = choose_evicted(holders, slot_usage_of(new_key).user);
  return chosen ? candidates[*chosen] : instances.end();
}

void stop_all(std::vector<std::shared_ptr<Instance>> instances) {
  std::erase_if(instances, [](const auto& instance) { return !instance->is_running(); });
  in_parallel(instances.size(), [&](size_t index) { instances[index]->stop(); });
}

}  // namespace

InstanceKey::InstanceKey(const config::Server& entry, const Relay* relay) {
  if (!relay) return;
  const json::View offered = relay->client->capabilities();
  const bool is_exact = relay->exact_capabilities && offered.is_object();
  const ClientNeeds* needs = needs_of(relay);
  refuses_clients_roots = !entry.roots.empty() || (needs && needs->is_remote && !entry.takes_remote_roots);
  has_clients_roots = !refuses_clients_roots && offered["roots"];
  const bool has_own_roots = !entry.roots.empty() || (!has_clients_roots && config::has_implied_root(entry));
  capabilities = is_exact ? json::canonical(offered) : relayable(offered, has_own_roots, has_clients_roots);
  if (!entry.per_client && !relay->is_alone && !has_clients_roots) return;
  owner_id = relay->client->id();
  owner = relay->client;
}

bool is_servers_fault(const Error& error) {
  return error.stage != Stage::config && error.stage != Stage::trust && error.status != Status::cancelled &&
         error.status != Status::auth_required;
}

std::shared_ptr<ServerConnection> Instance::live_connection() {
  const MutexLock lock(mutex_);
  return connection_ && !connection_->is_lost() ? connection_ : nullptr;
}

std::shared_ptr<ServerConnection> Instance::connect(Call call,
                                                    const std::function<std::shared_ptr<ServerConnection>()>& open) {
  UniqueLock lock(mutex_);
  const uint64_t failed_before = failed_connects_;
  lock.unlock();

  const auto turn = connecting_.take(call);
  lock.lock();
  if (connection_ && !connection_->is_lost()) return connection_;
  if (failed_connects_ != failed_before) throw Error(engaged(last_failure_));  // the attempt that we waited for
  if (const Millis wait = back_off_.wait(Clock::now()); wait > Millis::zero()) {
    Error error = engaged(last_failure_);
    error.message =
        fmt::format("it keeps failing, so the next attempt is in {}. Last time: {}", in_seconds(wait), error.message);
    throw std::move(error).before_it_ran();
  }
  std::shared_ptr<ServerConnection> connection = std::move(connection_);
  const uint64_t stops_before = stops_;
  lock.unlock();
  connection.reset();

  try {
    connection = open();
  } catch (const Error& error) {
    if (!is_servers_fault(error)) throw;
    record_failure(error);
    lock.lock();
    ++failed_connects_;
    throw;
  }
  lock.lock();
  back_off_.connected(Clock::now());
  if (stops_ == stops_before) connection_ = connection;  // else its trust may have been withdrawn meanwhile
  return connection;
}

void Instance::stop() {
  UniqueLock lock(mutex_);
  ++stops_;
  const std::shared_ptr<ServerConnection> connection = std::move(connection_);
  lock.unlock();
}

bool Instance::is_running() {
  const MutexLock lock(mutex_);
  return connection_ && !connection_->is_lost();
}

void Instance::record_failure(const Error& error) {
  const MutexLock lock(mutex_);
  back_off_.failed(Clock::now());
  last_failure_ = error;
}

void Instance::record_success() {
  const MutexLock lock(mutex_);
  back_off_.succeeded();
}

void Instance::changed(Change::What what, const std::string& uri, const std::string& cache_scope) {
  const auto invalidate = [&](const mcp::ListKind& kind) {
    lists.invalidate(kind);
    context_.cache.erase(cache_scope + std::string(kind.method));
  };
  if (what == Change::What::tools) invalidate(mcp::tool_list);
  if (what == Change::What::prompts) invalidate(mcp::prompt_list);
  if (what == Change::What::resources) {
    invalidate(mcp::resource_list);
    invalidate(mcp::template_list);
  }
  if (what != Change::What::resource) return report(what);

  const auto& on_change = context_.options.handlers.changed;
  if (!on_change) return;
  if (!key.is_relayed()) return on_change({server_, what, uri});
  for (const std::string& client : subscribers.subscribers_of(uri)) on_change({server_, what, uri, client});
}

void Instance::report(Change::What what) const {
  if (const auto& on_change = context_.options.handlers.changed) on_change({server_, what, {}, key.owner_id});
}

InstancePool::InstancePool(std::shared_ptr<const HostContext> context, std::string server,
                           std::filesystem::path log_file)
    : context_(std::move(context)), server_(std::move(server)), log_(server_, std::move(log_file), context_->options) {}

InstancePool::~InstancePool() { stop_all(all()); }

std::shared_ptr<Instance> InstancePool::instance_for(InstanceKey key) {
  constexpr size_t most_kept_for_their_lists = 4096;
  std::string key_text = key.text();
  std::vector<std::shared_ptr<Instance>> dropped;  // a lost connection is ended outside the lock
  const MutexLock lock(mutex_);
  if (const auto found = instances_.find(key_text); found != instances_.end()) return found->second;
  if (instances_.size() >= most_kept_for_their_lists) {
    std::erase_if(instances_, [&](const auto& one) {
      return is_unused(one.second) && !one.second->is_running() && dropped.emplace_back(one.second);
    });
  }
  return instances_[std::move(key_text)] = std::make_shared<Instance>(*context_, server_, std::move(key));
}

std::vector<std::shared_ptr<Instance>> InstancePool::all() {
  std::vector<std::shared_ptr<Instance>> instances;
  const MutexLock lock(mutex_);
  instances.reserve(instances_.size());
  for (const auto& [key, instance] : instances_) instances.push_back(instance);
  return instances;
}

InstancePool::Reservation InstancePool::reserve(size_t max_instances, const InstanceKey& new_key) {
  std::shared_ptr<Instance> evicted;  // it is stopped once the lock is gone
  const MutexLock lock(mutex_);
  auto count = static_cast<size_t>(reservations_.use_count() - 1);
  auto oldest = instances_.end();
  for (auto one = instances_.begin(); one != instances_.end(); ++one) {
    Instance& instance = *one->second;
    if (!instance.is_running()) continue;
    ++count;
    const bool may_go = is_unused(one->second) && (instance.key.owner_id.empty() || is_abandoned(instance));
    if (may_go && (oldest == instances_.end() || instance.last_used() < oldest->second->last_used())) oldest = one;
  }
  if (count < max_instances) return reservations_;
  if (oldest == instances_.end()) oldest = instance_to_evict(new_key, instances_);
  if (oldest == instances_.end()) {
    throw Error(Status::too_large,
                fmt::format("it already runs {} times for other clients (limits.max_instances)", count),
                "Close a client, lower the server's idle_timeout, or raise limits.max_instances.")
        .at(Stage::config);
  }
  evicted = std::move(instances_.extract(oldest).mapped());
  return reservations_;
}

void InstancePool::drop_idle(Millis idle_timeout) {
  std::vector<std::shared_ptr<Instance>> dropped;
  UniqueLock lock(mutex_);
  std::erase_if(instances_, [&, now = Clock::now()](const auto& one) {
    const bool is_done = is_abandoned(*one.second) || now - one.second->last_used() >= idle_timeout;
    return is_done && is_unused(one.second) && dropped.emplace_back(one.second);
  });
  lock.unlock();
  for (const auto& instance : dropped) {
    if (instance->is_running()) log_.write(LogLevel::info, "stopping a connection that is no longer used");
  }
  stop_all(std::move(dropped));
}

std::string InstancePool::identity() const {
  const MutexLock lock(mutex_);
  return identity_;
}

void InstancePool::set_identity(std::string identity) {
  const MutexLock lock(mutex_);
  identity_ = std::move(identity);
}

std::optional<Error> InstancePool::failure() const {
  constexpr auto memory = std::chrono::seconds(90);
  const MutexLock lock(mutex_);
  return failure_ && is_servers_fault(*failure_) && Clock::now() - failed_at_ > memory ? std::nullopt : failure_;
}

void InstancePool::record_outcome(std::optional<Error> failure) {
  if (failure && failure->status == Status::cancelled) return;
  const MutexLock lock(mutex_);
  failure_ = std::move(failure);
  failed_at_ = Clock::now();
}

Error InstancePool::annotate_error(Error error, Stage stage) {
  error.server = server_;
  if (error.status == Status::untrusted) return error;  // a screen does its own masking, and hides nothing else
  for (std::string* text : {&error.message, &error.hint, &error.detail})
    *text = log_.redactor().apply(std::move(*text));

  // A plugin knows nothing of profiles, and without the flag its advice would sign in someone else.
  const std::string login = "`tenon login " + server_;
  if (const size_t at = error.hint.find(login + '`'); at != std::string::npos && !context_->config.profile.empty())
    error.hint.insert(at + login.size(), " --profile " + context_->config.profile);

  const bool broke_down =
      error.status == Status::unavailable || error.status == Status::timeout || error.status == Status::protocol;
  const std::string heading = "\nIts last lines on stderr:\n  ";
  const bool has_tail = error.message.find(heading) != std::string::npos;  // from a keeper
  if (const auto tail = log_.stderr_tail(); broke_down && !tail.empty() && !has_tail)
    error.message += heading + joined(tail, "\n  ");
  error = std::move(error).at(stage);
  if (broke_down && error.hint.empty()) {
    const bool may_have_run = error.stage == Stage::call && !error.not_run;
    error.hint = fmt::format("{}See `tenon logs {}`.",
                             may_have_run ? "The request may have run, so it was not repeated. " : "", server_);
  }
  return error;
}

}  // namespace tenon
