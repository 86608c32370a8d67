// The system's look-up can't be cut short. So it runs on a thread that nobody joins, one for each name at a time, and
// its callers wait for it under their own deadlines.
#include "client/resolver.hpp"

#include <Poco/Net/DNS.h>

#include <map>
#include <memory>
#include <tenon/task.hpp>

namespace tenon::http::client {
namespace {

struct Lookup {
  std::vector<Poco::Net::IPAddress> addresses;
  std::unique_ptr<Poco::Exception> failure;
  bool has_ended = false;  ///< The other members do not change after this.
  Condition ended;
};

class Resolver {
 public:
  std::vector<Poco::Net::IPAddress> resolve(const std::string& host, Call call) {
    const std::shared_ptr<Lookup> lookup = join_or_start(host);
    wait_until(call, mutex_, lookup->ended, [&] { return lookup->has_ended; });
    if (lookup->failure) lookup->failure->rethrow();
    return lookup->addresses;
  }

 private:
  std::shared_ptr<Lookup> join_or_start(const std::string& host) {
    const MutexLock lock(mutex_);
    if (const auto found = running_.find(host); found != running_.end()) return found->second;
    const auto lookup = std::make_shared<Lookup>();
    try {
      std::thread([this, host, lookup] { run(host, *lookup); }).detach();
    } catch (const std::system_error&) {
      throw tasks::out_of_threads();
    }
    return running_[host] = lookup;
  }

  void run(const std::string& host, Lookup& lookup) {
    try {
      lookup.addresses = Poco::Net::DNS::hostByName(host, Poco::Net::DNS::DNS_HINT_NONE).addresses();
    } catch (const Poco::Exception& failure) {
      lookup.failure.reset(failure.clone());
    }
    const MutexLock lock(mutex_);
    running_.erase(host);
    lookup.has_ended = true;
    lookup.ended.notify_all();
  }

  Mutex mutex_;
  std::map<std::string, std::shared_ptr<Lookup>> running_ TENON_GUARDED_BY(mutex_);
};

}  // namespace

std::vector<Poco::Net::IPAddress> resolve(const std::string& host, Call call) {
  static Resolver& resolver = *new Resolver;  // never destroyed, since a look-up may outlive any owner
  return resolver.resolve(host, call);
}

}  // namespace tenon::http::client
