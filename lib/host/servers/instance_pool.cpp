#include "host/servers/instance_pool.hpp"

#include <fmt/core.h>

#include <tenon/occupancy.hpp>

#include "base/parallel.hpp"
#include "base/strings.hpp"

namespace tenon {
namespace {

bool is_unused(const std::shared_ptr<Instance>& instance) {
  return instance.use_count() == 1 && instance->subscribers.uris().empty();
}

bool is_abandoned(const Instance& instance) {
  return !instance.instance_key.owner_id.empty() && instance.instance_key.owner.expired();
}

Occupancy occupancy_of(const InstanceKey& instance_key) {
  const auto owner = std::dynamic_pointer_cast<Occupant>(instance_key.owner.lock());
  return owner ? owner->occupancy() : Occupancy();
}

using Instances = std::map<std::string, std::shared_ptr<Instance>>;

/// The running instance whose owner gives way to `newcomer`, or else the end.
Instances::iterator displaced_for(const InstanceKey& newcomer, Instances& instances) {
  std::vector<Instances::iterator> places;
  std::vector<Occupancy> holders;
  for (auto one = instances.begin(); one != instances.end(); ++one) {
    if (one->second->instance_key.owner_id.empty() || !one->second->is_running()) continue;
    places.push_back(one);
    holders.push_back(occupancy_of(one->second->instance_key));
    if (!is_unused(one->second)) holders.back().idle = {};
  }
  const std::optional<size_t> chosen = choose_displaced(holders, occupancy_of(newcomer).user);
  return chosen ? places[*chosen] : instances.end();
}

void stop_all(std::vector<std::shared_ptr<Instance>> instances) {
  std::erase_if(instances, [](const auto& instance) { return !instance->is_running(); });
  in_parallel(instances.size(), [&](size_t index) { instances[index]->stop(); });
}

}  // namespace

InstancePool::InstancePool(std::shared_ptr<const Context> context, std::string server, std::filesystem::path log_file)
    : context_(std::move(context)), server_(std::move(server)), log_(server_, std::move(log_file), context_->options) {}

InstancePool::~InstancePool() { stop_all(all()); }

std::shared_ptr<Instance> InstancePool::instance_for(InstanceKey instance_key) {
  constexpr size_t most_kept_for_their_lists = 4096;
  std::string key = instance_key.key();
  std::vector<std::shared_ptr<Instance>> dropped;  // a lost link is ended outside the lock
  const MutexLock lock(mutex_);
  if (const auto found = instances_.find(key); found != instances_.end()) return found->second;
  if (instances_.size() >= most_kept_for_their_lists) {
    std::erase_if(instances_, [&](const auto& one) {
      return is_unused(one.second) && !one.second->is_running() && dropped.emplace_back(one.second);
    });
  }
  return instances_[std::move(key)] = std::make_shared<Instance>(*context_, server_, std::move(instance_key));
}

std::vector<std::shared_ptr<Instance>> InstancePool::all() {
  std::vector<std::shared_ptr<Instance>> instances;
  const MutexLock lock(mutex_);
  instances.reserve(instances_.size());
  for (const auto& [key, instance] : instances_) instances.push_back(instance);
  return instances;
}

InstancePool::Reservation InstancePool::reserve(size_t max_instances, const InstanceKey& newcomer) {
  std::shared_ptr<Instance> evicted;  // it is stopped once the lock is gone
  const MutexLock lock(mutex_);
  auto count = static_cast<size_t>(reservations_.use_count() - 1);
  auto oldest = instances_.end();
  for (auto one = instances_.begin(); one != instances_.end(); ++one) {
    Instance& instance = *one->second;
    if (!instance.is_running()) continue;
    ++count;
    const bool may_go = is_unused(one->second) && (instance.instance_key.owner_id.empty() || is_abandoned(instance));
    if (may_go && (oldest == instances_.end() || instance.last_used() < oldest->second->last_used())) oldest = one;
  }
  if (count < max_instances) return reservations_;
  if (oldest == instances_.end()) oldest = displaced_for(newcomer, instances_);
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

void InstancePool::note_identity(std::string identity) {
  const MutexLock lock(mutex_);
  identity_ = std::move(identity);
}

std::optional<Error> InstancePool::failure() const {
  constexpr auto memory = std::chrono::seconds(90);
  const MutexLock lock(mutex_);
  return failure_ && is_servers_fault(*failure_) && Clock::now() - failed_at_ > memory ? std::nullopt : failure_;
}

void InstancePool::note_outcome(std::optional<Error> failure) {
  if (failure && failure->status == Status::cancelled) return;
  const MutexLock lock(mutex_);
  failure_ = std::move(failure);
  failed_at_ = Clock::now();
}

Error InstancePool::explained(Error error, Stage stage) {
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
