#include "gateway/backends/list_aggregator.hpp"

#include <tenon/mcp/protocol.hpp>
#include <tenon/optional.hpp>

#include "gateway/agents.hpp"

namespace tenon::gateway {
namespace {

constexpr Millis first_retry_pause = std::chrono::seconds(1);
constexpr Millis longest_retry_pause = std::chrono::minutes(1);
constexpr Millis late_list_life = std::chrono::minutes(1);
constexpr std::string_view not_answered_yet = "it has not answered yet (gateway.list_wait)";

Error still_starting(const std::string& source) {
  Error error(Status::timeout, std::string(not_answered_yet), "What it offers is announced as soon as it does.");
  error.server = source;
  return error;
}

}  // namespace

bool is_still_starting(const Error& error) { return error.message == not_answered_yet; }

ListAggregator::MergedList ListAggregator::gather(const List& list, const Request& request, const Filter& is_wanted) {
  const Millis list_wait = std::max(hosts_.settings()->list_wait, request.client->agent().first_list_wait);
  std::vector<Pending> all;
  for (const ServerActivity& source : request.host->activity()) {
    const MutexLock lock(mutex_);
    if (source.enabled && (!is_wanted || is_wanted(source)))
      all.push_back(begin(list, source.name, request, list_wait));
  }
  for (const Pending& pending : all) {
    if (!pending.fetch) continue;
    const CallScope waiting(request.cancellation.call(), std::chrono::ceil<Millis>(pending.deadline - Clock::now()));
    try_wait_until(waiting, mutex_, fetched_, [&]() TENON_REQUIRES(mutex_) { return pending.fetch->is_done; });
  }
  request.cancellation.call().check();

  MergedList merged;
  const MutexLock lock(mutex_);
  for (const Pending& pending : all) collect(pending, request, merged);
  return merged;
}

ListAggregator::Pending ListAggregator::begin(const List& list, const std::string& source, const Request& request,
                                              Millis list_wait) {
  const std::string& profile = request.client->principal().profile;
  std::shared_ptr<SourceList>& source_list = source_lists_[{profile, source, list.key}];
  if (!source_list)
    source_list = std::make_shared<SourceList>(SourceList{.list = &list, .profile = profile, .source = source});

  const Clock::time_point now = Clock::now();
  const auto is_own = [&](const std::shared_ptr<Fetch>& fetch) { return fetch->client == request.client->id(); };
  if (source_list->late && is_own(source_list->late) && now - source_list->late->began < late_list_life)
    return {source_list, std::exchange(source_list->late, nullptr), now};

  const auto& running = source_list->running;
  // A server may show each client something else, so clients share a deadline but no fetch.
  const Clock::time_point deadline = waited_for_since(*source_list) + list_wait;
  const std::optional<Error>& last_error = source_list->last_error;
  const bool may_be_in_time = !running.empty() && now < deadline && last_error && is_still_starting(*last_error);
  if (source_list->is_slow && !may_be_in_time)
    return {source_list, running.empty() ? start(source_list, request.host, request.client) : nullptr, now};
  const auto own = std::find_if(running.begin(), running.end(), is_own);
  return {source_list, own != running.end() ? *own : start(source_list, request.host, request.client), deadline};
}

Clock::time_point ListAggregator::waited_for_since(const SourceList& source_list) const {
  Clock::time_point since = Clock::now();
  for (auto other = source_lists_.lower_bound({source_list.profile, source_list.source, {}});
       other != source_lists_.end(); ++other) {
    const SourceList& sibling = *other->second;
    if (sibling.profile != source_list.profile || sibling.source != source_list.source) break;
    const bool is_start_up = !sibling.list->change;  // one list that hangs says nothing of the others
    if (!sibling.running.empty() && (is_start_up || &sibling == &source_list))
      since = std::min(since, sibling.running.front()->began);
  }
  return since;
}

std::shared_ptr<ListAggregator::Fetch> ListAggregator::start(const std::shared_ptr<SourceList>& source_list,
                                                             std::shared_ptr<Host> host,
                                                             std::shared_ptr<Client> client) {
  auto fetch = std::make_shared<Fetch>(Fetch{.client = std::string(client->id())});
  workers_.run([this, source_list, fetch, host = std::move(host), client = std::move(client)] {
    run(*source_list, fetch, *host, client);
  });
  source_list->running.push_back(fetch);
  return fetch;
}

void ListAggregator::run(SourceList& source_list, const std::shared_ptr<Fetch>& fetch, Host& host,
                         const std::shared_ptr<Client>& client) {
  RequestOptions options = options_for(client, closing_);
  options.for_model = true;
  options.freshness = Freshness::cached;
  std::vector<std::string> items;
  std::optional<Error> failure;
  try {
    items = source_list.list->fetch(host, source_list.source, options);
  } catch (const Error& error) {
    if (mcp::code_of(error) != mcp::code::method_not_found) failure = error;
  } catch (const std::exception& error) {
    failure = Error(Status::internal, error.what());
  }
  if (failure) failure->server = source_list.source;

  UniqueLock lock(mutex_);
  fetch->is_done = true;
  fetch->items = std::move(items);
  fetch->error = failure;
  std::erase(source_list.running, fetch);
  fetched_.notify_all();
  const bool was_missed = std::exchange(source_list.last_error, failure).has_value();
  if (failure) {
    source_list.is_slow = source_list.is_slow || failure->status == Status::timeout;
    source_list.retry_pause = std::clamp(source_list.retry_pause * 2, first_retry_pause, longest_retry_pause);
    source_list.retry_at = Clock::now() + source_list.retry_pause;
    return;
  }
  if (std::exchange(source_list.is_slow, false)) source_list.late = fetch;
  source_list.retry_pause = {};
  source_list.missed_by.clear();
  lock.unlock();
  if (was_missed && source_list.list->change)
    announce_(source_list.profile, {.server = source_list.source, .what = *source_list.list->change});
}

void ListAggregator::collect(const Pending& pending, const Request& request, MergedList& merged) {
  SourceList& source_list = *pending.source_list;
  const Fetch* fetch = pending.fetch && pending.fetch->is_done ? pending.fetch.get() : nullptr;
  if (fetch && !fetch->error) {
    merged.items.insert(merged.items.end(), fetch->items.begin(), fetch->items.end());
    return;
  }
  if (!fetch && !source_list.running.empty()) {
    source_list.is_slow = true;
    if (!source_list.last_error) source_list.last_error = still_starting(source_list.source);
  }
  merged.errors.push_back(fetch ? engaged(fetch->error)
                                : source_list.last_error.value_or(still_starting(source_list.source)));
  std::erase_if(source_list.missed_by,
                [&](const auto& known) { return known.expired() || known.lock() == request.client; });
  source_list.missed_by.push_back(request.client);
}

void ListAggregator::retry() {
  const MutexLock lock(mutex_);
  for (const auto& [key, source_list] : source_lists_) {
    if (!source_list->list->change || !source_list->last_error || !source_list->running.empty() ||
        Clock::now() < source_list->retry_at)
      continue;
    std::erase_if(source_list->missed_by, [](const auto& known) { return known.expired(); });
    if (source_list->missed_by.empty()) continue;
    if (auto client = source_list->missed_by.back().lock())
      start(source_list, hosts_.of(source_list->profile), std::move(client));
  }
}

void ListAggregator::forget(const std::string& profile) {
  const MutexLock lock(mutex_);
  std::erase_if(source_lists_, [&](const auto& entry) { return entry.second->profile == profile; });
}

}  // namespace tenon::gateway
