#include "host/instance.hpp"

#include <fmt/core.h>

namespace tenon {

bool is_servers_fault(const Error& error) {
  return error.stage != Stage::config && error.stage != Stage::trust && error.status != Status::cancelled &&
         error.status != Status::auth_required;
}

std::shared_ptr<Link> Instance::live_link() {
  const MutexLock lock(mutex_);
  return link_ && !link_->is_lost() ? link_ : nullptr;
}

std::shared_ptr<Link> Instance::connect(Call call, const std::function<std::shared_ptr<Link>()>& open) {
  UniqueLock lock(mutex_);
  const uint64_t failed_before = failed_connects_;
  lock.unlock();

  const auto turn = connecting_.take(call);
  lock.lock();
  if (link_ && !link_->is_lost()) return link_;
  if (failed_connects_ != failed_before) throw Error(*last_failure_);  // the attempt that we waited for
  if (const Millis wait = back_off_.wait(Clock::now()); wait > Millis::zero()) {
    Error error = *last_failure_;
    error.message =
        fmt::format("it keeps failing, so the next attempt is in {}. Last time: {}", in_seconds(wait), error.message);
    throw std::move(error).before_it_ran();
  }
  std::shared_ptr<Link> link = std::move(link_);
  const uint64_t stops_before = stops_;
  lock.unlock();
  link.reset();

  try {
    link = open();
  } catch (const Error& error) {
    if (!is_servers_fault(error)) throw;
    note_failure(error);
    lock.lock();
    ++failed_connects_;
    throw;
  }
  lock.lock();
  back_off_.connected(Clock::now());
  if (stops_ == stops_before) link_ = link;  // else its trust may have been withdrawn meanwhile
  return link;
}

void Instance::stop() {
  UniqueLock lock(mutex_);
  ++stops_;
  const std::shared_ptr<Link> link = std::move(link_);
  lock.unlock();
}

bool Instance::is_running() {
  const MutexLock lock(mutex_);
  return link_ && !link_->is_lost();
}

void Instance::note_failure(const Error& error) {
  const MutexLock lock(mutex_);
  back_off_.failed(Clock::now());
  last_failure_ = error;
}

void Instance::note_success() {
  const MutexLock lock(mutex_);
  back_off_.worked();
}

void Instance::changed(Change::What what, const std::string& uri, const std::string& cache_scope) {
  const auto forget = [&](const catalog::ListKind& kind) {
    lists.forget(kind);
    context_.cache.erase(cache_scope + std::string(kind.method));
  };
  if (what == Change::What::tools) forget(catalog::tool_list);
  if (what == Change::What::prompts) forget(catalog::prompt_list);
  if (what == Change::What::resources) {
    forget(catalog::resource_list);
    forget(catalog::template_list);
  }
  if (what != Change::What::resource) return report(what);

  const auto& tell = context_.options.handlers.changed;
  if (!tell) return;
  if (!seat.is_relayed()) return tell({server_, what, uri});
  for (const std::string& client : followers.concerned_by(uri)) tell({server_, what, uri, client});
}

void Instance::report(Change::What what) const {
  if (const auto& tell = context_.options.handlers.changed) tell({server_, what, {}, seat.owner_id});
}

}  // namespace tenon
