#include "gateway/backends/list_aggregator.hpp"

#include <tenon/mcp/protocol.hpp>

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

ListAggregator::MergedList ListAggregator::take(const List& list, const Request& request, const Filter& is_wanted) {
  const Millis list_wait = std::max(hosts_.settings()->list_wait, request.client->agent().first_list_wait);
  std::vector<Pending> all;
  for (const ServerActivity& source : request.host->activity()) {
    const MutexLock lock(mutex_);
    if (source.enabled && (!is_wanted || is_wanted(source)))
      all.push_back(begin(list, source.name, request, list_wait));
  }
  for (const Pending& pending : all) {
    if (!pending.fetch) continue;
    const CallScope patience(request.cancellation.call(), std::chrono::ceil<Millis>(pending.deadline - Clock::now()));
    wait_quietly(patience, mutex_, fetched_, [&]() TENON_REQUIRES(mutex_) { return pending.fetch->is_done; });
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
  std::shared_ptr<SourceList>& subject = subjects_[{profile, source, list.key}];
  if (!subject) subject = std::make_shared<SourceList>(SourceList{.list = &list, .profile = profile, .source = source});

  const Clock::time_point now = Clock::now();
  const auto is_own = [&](const std::shared_ptr<Fetch>& fetch) { return fetch->client == request.client->id(); };
  if (subject->late && is_own(subject->late) && now - subject->late->began < late_list_life)
    return {subject, std::exchange(subject->late, nullptr), now};

  const auto& running = subject->running;
  // A server may show each client something else, so clients share a deadline but no fetch.
  const Clock::time_point deadline = waited_for_since(*subject) + list_wait;
  const bool may_be_in_time =
      !running.empty() && now < deadline && subject->trouble && is_still_starting(*subject->trouble);
  if (subject->is_slow && !may_be_in_time)
    return {subject, running.empty() ? start(subject, request.host, request.client) : nullptr, now};
  const auto own = std::find_if(running.begin(), running.end(), is_own);
  return {subject, own != running.end() ? *own : start(subject, request.host, request.client), deadline};
}

Clock::time_point ListAggregator::waited_for_since(const SourceList& subject) const {
  Clock::time_point since = Clock::now();
  for (auto other = subjects_.lower_bound({subject.profile, subject.source, {}}); other != subjects_.end(); ++other) {
    const SourceList& sibling = *other->second;
    if (sibling.profile != subject.profile || sibling.source != subject.source) break;
    const bool is_start_up = !sibling.list->change;  // one list that hangs says nothing of the others
    if (!sibling.running.empty() && (is_start_up || &sibling == &subject))
      since = std::min(since, sibling.running.front()->began);
  }
  return since;
}

std::shared_ptr<ListAggregator::Fetch> ListAggregator::start(const std::shared_ptr<SourceList>& subject,
                                                             std::shared_ptr<Host> host,
                                                             std::shared_ptr<Client> client) {
  auto fetch = std::make_shared<Fetch>(Fetch{.client = std::string(client->id())});
  workers_.run([this, subject, fetch, host = std::move(host), client = std::move(client)] {
    run(*subject, fetch, *host, client);
  });
  subject->running.push_back(fetch);
  return fetch;
}

void ListAggregator::run(SourceList& subject, const std::shared_ptr<Fetch>& fetch, Host& host,
                         const std::shared_ptr<Client>& client) {
  RequestOptions options = options_for(client, closing_);
  options.for_model = true;
  options.freshness = Freshness::cached;
  std::vector<std::string> items;
  std::optional<Error> failure;
  try {
    items = subject.list->fetch(host, subject.source, options);
  } catch (const Error& error) {
    if (mcp::code_of(error) != mcp::code::method_not_found) failure = error;
  } catch (const std::exception& error) {
    failure = Error(Status::internal, error.what());
  }
  if (failure) failure->server = subject.source;

  UniqueLock lock(mutex_);
  fetch->is_done = true;
  fetch->items = std::move(items);
  fetch->error = failure;
  std::erase(subject.running, fetch);
  fetched_.notify_all();
  const bool was_missed = std::exchange(subject.trouble, failure).has_value();
  if (failure) {
    subject.is_slow = subject.is_slow || failure->status == Status::timeout;
    subject.retry_pause = std::clamp(subject.retry_pause * 2, first_retry_pause, longest_retry_pause);
    subject.retry_at = Clock::now() + subject.retry_pause;
    return;
  }
  if (std::exchange(subject.is_slow, false)) subject.late = fetch;
  subject.retry_pause = {};
  subject.missed_by.clear();
  lock.unlock();
  if (was_missed && subject.list->change)
    announce_(subject.profile, {.server = subject.source, .what = *subject.list->change});
}

void ListAggregator::collect(const Pending& pending, const Request& request, MergedList& merged) {
  SourceList& subject = *pending.subject;
  const Fetch* fetch = pending.fetch && pending.fetch->is_done ? pending.fetch.get() : nullptr;
  if (fetch && !fetch->error) {
    merged.items.insert(merged.items.end(), fetch->items.begin(), fetch->items.end());
    return;
  }
  if (!fetch && !subject.running.empty()) {
    subject.is_slow = true;
    if (!subject.trouble) subject.trouble = still_starting(subject.source);
  }
  merged.errors.push_back(fetch ? *fetch->error : subject.trouble.value_or(still_starting(subject.source)));
  std::erase_if(subject.missed_by,
                [&](const auto& known) { return known.expired() || known.lock() == request.client; });
  subject.missed_by.push_back(request.client);
}

void ListAggregator::retry() {
  const MutexLock lock(mutex_);
  for (const auto& [key, subject] : subjects_) {
    if (!subject->list->change || !subject->trouble || !subject->running.empty() || Clock::now() < subject->retry_at)
      continue;
    std::erase_if(subject->missed_by, [](const auto& known) { return known.expired(); });
    if (subject->missed_by.empty()) continue;
    if (auto client = subject->missed_by.back().lock()) start(subject, hosts_.of(subject->profile), std::move(client));
  }
}

void ListAggregator::forget(const std::string& profile) {
  const MutexLock lock(mutex_);
  std::erase_if(subjects_, [&](const auto& entry) { return entry.second->profile == profile; });
}

}  // namespace tenon::gateway
