#include "host/servers/instance.hpp"

#include <fmt/core.h>

namespace tenon {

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
  if (failed_connects_ != failed_before) throw Error(*last_failure_);  // the attempt that we waited for
  if (const Millis wait = back_off_.wait(Clock::now()); wait > Millis::zero()) {
    Error error = *last_failure_;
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
    note_failure(error);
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
  const auto forget = [&](const mcp::ListKind& kind) {
    lists.forget(kind);
    context_.cache.erase(cache_scope + std::string(kind.method));
  };
  if (what == Change::What::tools) forget(mcp::tool_list);
  if (what == Change::What::prompts) forget(mcp::prompt_list);
  if (what == Change::What::resources) {
    forget(mcp::resource_list);
    forget(mcp::template_list);
  }
  if (what != Change::What::resource) return report(what);

  const auto& tell = context_.options.handlers.changed;
  if (!tell) return;
  if (!instance_key.is_relayed()) return tell({server_, what, uri});
  for (const std::string& client : subscribers.concerned_by(uri)) tell({server_, what, uri, client});
}

void Instance::report(Change::What what) const {
  if (const auto& tell = context_.options.handlers.changed) tell({server_, what, {}, instance_key.owner_id});
}

}  // namespace tenon
