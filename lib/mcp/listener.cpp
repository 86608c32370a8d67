#include "mcp/listener.hpp"

#include <tenon/mcp/protocol.hpp>

#include "base/time.hpp"

namespace tenon::mcp {

Listener::Listener(Connection& connection, Peer& owner, json::View server_capabilities)
    : connection_(connection), owner_(owner) {
  for (const char* list : {"tools", "prompts", "resources"}) {
    if (server_capabilities[list]["listChanged"].flag()) changing_lists_.emplace_back(list);
  }
}

Listener::~Listener() {
  lifetime_.cancel();
  if (thread_.joinable()) thread_.join();
}

void Listener::follow_lists(Call call) {
  if (changing_lists_.empty()) return;
  {
    const MutexLock lock(mutex_);
    follows_lists_ = true;
  }
  renew(call);
}

void Listener::follow_resource(const std::string& uri, bool follow, Call call) {
  {
    const MutexLock lock(mutex_);
    if (follow ? !resources_.insert(uri).second : resources_.erase(uri) == 0) return;
  }
  try {
    renew(call);
  } catch (const Error&) {
    // A resource that the server refuses would spoil every later request for the set.
    const MutexLock lock(mutex_);
    if (follow && resources_.erase(uri) > 0) start_over();
    throw;
  }
}

uint64_t Listener::start_over() {
  if (open_request_) open_request_->cancel();
  return ++wanted_;
}

void Listener::renew(Call call) {
  UniqueLock lock(mutex_);
  const uint64_t mine = start_over();
  if (!thread_.joinable()) thread_ = std::thread(&Listener::run, this);
  lock.unlock();
  wait_until(call, mutex_, changed_, [&]() TENON_REQUIRES(mutex_) {
    if (settled_ >= mine && refusal_) throw Error(*refusal_);
    return settled_ >= mine;
  });
}

void Listener::acknowledged(json::View params) {
  const std::optional<int64_t> id = params["_meta"][meta::subscription_id].integer();
  UniqueLock lock(mutex_);
  if (id && *id != open_id_) return;  // it is about a set that has been replaced
  settled_ = requested_;
  refusal_.reset();
  changed_.notify_all();
  const bool missed = std::exchange(may_have_missed_changes_, false);
  lock.unlock();
  if (missed) report_all_changed();
}

void Listener::report_all_changed() {
  for (const std::string& list : changing_lists_) owner_.notify("notifications/" + list + "/list_changed", {});
  UniqueLock lock(mutex_);
  const auto followed = resources_;
  lock.unlock();
  for (const std::string& uri : followed) {
    owner_.notify("notifications/resources/updated", json::Object().add("uri", uri).view());
  }
}

std::string Listener::params() const {
  json::Object wanted;
  for (const std::string& list : changing_lists_) wanted.add_if(follows_lists_, list + "ListChanged", true);
  wanted.add_if(!resources_.empty(), "resourceSubscriptions", resources_);
  return json::Object().add("notifications", wanted).take();
}

void Listener::run() {
  constexpr Millis first_pause(250);
  constexpr Millis longest_pause = std::chrono::minutes(1);
  for (Millis pause = first_pause; !lifetime_.call().cancelled();) {
    CallScope open(lifetime_.call());
    UniqueLock lock(mutex_);
    const std::string wanted = params();
    requested_ = wanted_;
    open_id_ = 0;  // or a late acknowledgement of the last set would settle this one
    open_request_ = &open;
    lock.unlock();

    const Clock::time_point start = Clock::now();
    Error ending(Status::unavailable, "the server ended the subscription");
    try {
      connection_.request({"subscriptions/listen", json::View(wanted)}, open, [&](int64_t id) { open_id_ = id; });
    } catch (Error& error) {
      ending = std::move(error);
    }
    if (ending.status != Status::cancelled) {
      lock.lock();
      refusal_ = std::move(ending);
      settled_ = requested_;
      may_have_missed_changes_ = true;
      changed_.notify_all();
      lock.unlock();
      pause = Clock::now() - start > longest_pause ? first_pause : std::min(pause * 2, longest_pause);
      try {
        open.call().sleep(pause);
      } catch (const Error&) {
        // Cut short by a new set, or by the end.
      }
    }
    lock.lock();
    open_request_ = nullptr;
    lock.unlock();
  }
}

}  // namespace tenon::mcp
