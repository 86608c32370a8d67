// InstancePool's methods that keep its OutcomeRecord true, and the probes with which they ask a server.
#include <fmt/core.h>

#include <tenon/mcp/protocol.hpp>

#include "base/parallel.hpp"
#include "base/strings.hpp"
#include "host/servers/instance.hpp"

namespace tenon {
namespace {

/// Sends the cheapest request of the server's revision. Returns its failure, if it has one.
std::optional<Error> ping(ServerConnection& connection, Call call) try {
  const bool is_stateless = connection.description()["protocolVersion"].is(mcp::stateless_revision);
  connection.source().request(is_stateless ? "server/discover" : "ping", json::View("{}"), connection, call);
  return std::nullopt;
} catch (Error& error) {
  return std::move(error);
}

/// Asks for the first page of tools, which no cache answers. Throws if the server can't give it.
void ask_for_tools(ServerConnection& connection, Millis timeout, Call call) {
  CallScope scope(call, timeout);
  scope.set_attended(false);
  try {
    connection.source().list_tools(json::View("{}"), scope);
  } catch (Error& error) {
    if (mcp::is_unknown_method(error)) return;
    if (error.status == Status::timeout && scope.expired())
      error.message = fmt::format("timed out: no answer to tools/list within {}", in_seconds(timeout));
    throw std::move(error).before_it_ran();
  }
}

}  // namespace

void InstancePool::record_failure(const Error& error) { outcomes_.failed(error, Clock::now()); }

std::shared_ptr<Instance> InstancePool::running_beside(const Instance& instance) {
  for (std::shared_ptr<Instance>& other : all()) {
    if (other.get() != &instance && other->is_running()) return std::move(other);
  }
  return nullptr;
}

// This runs on the connection's own reader, which must not become the last holder of any instance.
bool InstancePool::runs_beside(const Instance& instance) const {
  const MutexLock lock(mutex_);
  return std::ranges::any_of(slots_, [&](const auto& slot) {
    return slot.second.instance.get() != &instance && slot.second.instance->is_running();
  });
}

void InstancePool::record_instance_failure(const Instance& instance, const Error& error) {
  if (instance.key.owner_id.empty() || !runs_beside(instance)) record_failure(error);
}

void InstancePool::record_if_probe_fails(ServerConnection& connection, const Error& error, Call call) {
  constexpr Millis time_to_answer = std::chrono::seconds(1);
  if (outcomes_.failure(Clock::now(), /*is_connected=*/true) || is_probing_.exchange(true)) return;
  const std::unique_ptr<std::atomic<bool>, void (*)(std::atomic<bool>*)> probing(
      &is_probing_, [](std::atomic<bool>* flag) { *flag = false; });

  // A process that is one client's own says less about the server than any other does.
  const Instance& instance = connection.instance();
  const std::shared_ptr<Instance> other = instance.key.owner_id.empty() ? nullptr : running_beside(instance);
  const std::shared_ptr<ServerConnection> others = other ? other->live_connection() : nullptr;
  ServerConnection& asked = others ? *others : connection;

  const uint64_t answers_before = outcomes_.answers();
  CallScope scope(call, time_to_answer);
  scope.set_attended(false);
  const std::optional<Error> failure = ping(asked, scope);
  const Verdict verdict = failure ? verdict_on(*failure) : Verdict::answered;
  const bool is_unanswered = verdict == Verdict::failed || verdict == Verdict::doubtful;
  if (is_unanswered && outcomes_.answers() == answers_before && !asked.is_lost()) record_failure(error);
}

void InstancePool::require_answers(const Instance* tested, Millis timeout, Call call) {
  std::vector<std::shared_ptr<Instance>> asked = all();
  std::erase_if(asked, [](const auto& instance) { return !instance->is_running(); });
  const auto shared_end =
      std::partition(asked.begin(), asked.end(), [](const auto& instance) { return instance->key.owner_id.empty(); });
  if (!asked.empty()) asked.erase(std::max(shared_end, asked.begin() + 1), asked.end());

  in_parallel(asked.size(), [&](size_t index) {
    const auto connection = asked[index].get() == tested ? nullptr : asked[index]->live_connection();
    try {
      if (connection) ask_for_tools(*connection, timeout, call);
    } catch (Error& failure) {
      if (failure.status == Status::session_lost) return connection->instance().give_up(*connection);
      Error error = annotate_error(std::move(failure), Stage::call);
      record_failure(error);
      throw std::move(error);
    }
  });
  if (!asked.empty()) outcomes_.answered();
}

void InstancePool::check_if_due(Millis timeout) {
  const std::lock_guard starting(starting_check_);
  if (is_checking_ || !outcomes_.begin_check(Clock::now())) return;
  check_.join();
  is_checking_ = true;
  try {
    check_ = Task([this, timeout] {
      try {
        require_answers(nullptr, timeout, lifetime_);
      } catch (const std::exception&) {
        // A failure of the server's is in the record.
      }
      is_checking_ = false;
    });
  } catch (const Error&) {
    is_checking_ = false;  // there is no room for a task now, and another check will be due
  }
}

}  // namespace tenon
