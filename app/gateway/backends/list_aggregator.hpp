// Merges the lists of all servers.
#pragma once

#include <map>
#include <tenon/mutex.hpp>

#include "gateway/hosts.hpp"
#include "gateway/request.hpp"

namespace tenon::gateway {

/// Whether the error stands for a source that has neither answered nor failed yet.
bool is_still_starting(const Error& error);

/// Fetches one of MCP's lists from all servers in parallel, without waiting long for any. A server that is slow or
/// fails is left out, and announced once it answers. Thread-safe.
class ListAggregator {
 public:
  /// One of MCP's lists.
  struct List {
    std::string_view key;                ///< Of the result.
    std::optional<Change::What> change;  ///< What to announce when a source was missing, and is there now.
    /// One source's items, each as JSON.
    std::vector<std::string> (*fetch)(Host& host, const std::string& source, const RequestOptions& options);
  };

  struct MergedList {
    std::vector<std::string> items;
    std::vector<Error> errors;
  };

  /// Told of a source that was missing from a list, and is there now.
  using Announce = std::function<void(const std::string& profile, const Change&)>;

  using Filter = std::function<bool(const ServerActivity&)>;

  ListAggregator(Hosts& hosts, Announce announce) : hosts_(hosts), announce_(std::move(announce)) {}
  ~ListAggregator() { closing_.cancel(); }
  ListAggregator(const ListAggregator&) = delete;
  ListAggregator& operator=(const ListAggregator&) = delete;

  /// Returns the items of the sources that answer in time, and an error for each other one. `list` must outlive this.
  MergedList gather(const List& list, const Request& request, const Filter& is_wanted = {});

  /// Tries failed sources again, ever more rarely, while a client that missed them is there.
  void retry();

  /// Drops all that is known about a profile's lists, after a reload.
  void forget(const std::string& profile);

 private:
  /// One attempt to get a list from a source, on behalf of one client.
  struct Fetch {
    std::string client;
    Clock::time_point began = Clock::now();
    bool is_done TENON_GUARDED_BY(&ListAggregator::mutex_) = false;
    std::vector<std::string> items TENON_GUARDED_BY(&ListAggregator::mutex_);
    std::optional<Error> error TENON_GUARDED_BY(&ListAggregator::mutex_);
  };

  /// The state of one list of one source under one profile.
  struct SourceList {
    const List* list = nullptr;
    std::string profile;
    std::string source;
    std::vector<std::shared_ptr<Fetch>> running TENON_GUARDED_BY(&ListAggregator::mutex_);  ///< The oldest comes first.
    std::shared_ptr<Fetch> late
        TENON_GUARDED_BY(&ListAggregator::mutex_);  ///< Finished, and kept for the client that it was too late for.
    std::optional<Error> last_error
        TENON_GUARDED_BY(&ListAggregator::mutex_);  ///< Why the last list went out without it.
    bool is_slow TENON_GUARDED_BY(&ListAggregator::mutex_) =
        false;  ///< It has let a list wait in vain, and not answered since.
    std::vector<std::weak_ptr<Client>> missed_by TENON_GUARDED_BY(&ListAggregator::mutex_);
    Millis retry_pause TENON_GUARDED_BY(&ListAggregator::mutex_){};
    Clock::time_point retry_at TENON_GUARDED_BY(&ListAggregator::mutex_);
  };

  /// A source that gather() is waiting for.
  struct Pending {
    std::shared_ptr<SourceList> source_list;
    std::shared_ptr<Fetch> fetch;  ///< May be null if it is not worth waiting for.
    Clock::time_point deadline;
  };

  Pending begin(const List& list, const std::string& source, const Request& request, Millis list_wait)
      TENON_REQUIRES(mutex_);
  /// When its oldest running fetch began, or the wait for its source to start.
  Clock::time_point waited_for_since(const SourceList& source_list) const TENON_REQUIRES(mutex_);
  std::shared_ptr<Fetch> start(const std::shared_ptr<SourceList>& source_list, std::shared_ptr<Host> host,
                               std::shared_ptr<Client> client) TENON_REQUIRES(mutex_);
  static void collect(const Pending& pending, const Request& request, MergedList& merged)
      TENON_REQUIRES(&ListAggregator::mutex_);

  void run(SourceList& source_list, const std::shared_ptr<Fetch>& fetch, Host& host,
           const std::shared_ptr<Client>& client);

  Hosts& hosts_;
  const Announce announce_;
  const Cancellation closing_;
  Mutex mutex_;
  Condition fetched_;
  std::map<std::tuple<std::string, std::string, std::string_view>, std::shared_ptr<SourceList>> source_lists_
      TENON_GUARDED_BY(mutex_);
  TaskGroup workers_;
};

}  // namespace tenon::gateway
