// One client of the gateway, for longer than a request.
#pragma once

#include <atomic>
#include <tenon/client_needs.hpp>
#include <tenon/mutex.hpp>

#include "gateway/gateway.hpp"
#include "gateway/input/client_requests.hpp"
#include "gateway/sessions/in_flight.hpp"
#include "gateway/sessions/log_level.hpp"
#include "gateway/sessions/notification_queue.hpp"
#include "gateway/threads.hpp"

namespace tenon::gateway {

class Client : public ClientWithNeeds {
 public:
  struct Traits {
    Principal principal;
    std::string_view revision;  ///< One of those in <tenon/mcp/protocol.hpp>.
    std::string capabilities;   ///< JSON
    bool is_on_stream = false;  ///< Rather than on HTTP.
    bool is_bridged = false;    ///< To one server, which is told its capabilities as they are.
    Millis input_timeout{};
    const Agent* agent = nullptr;  ///< Null if it has not said what it is.
  };

  /// While one lives, the client is not idle.
  class Activity {
   public:
    explicit Activity(Client& client) : client_(client) { ++client_.activities_; }
    ~Activity() {
      client_.last_seen_ = Clock::now();
      --client_.activities_;
    }
    Activity(const Activity&) = delete;
    Activity& operator=(const Activity&) = delete;

   private:
    Client& client_;
  };

  Client(std::string id, Traits traits);

  std::string_view id() const override { return id_; }
  json::View capabilities() const override { return json::View(traits_.capabilities); }
  void notify(std::string_view method, json::View params) noexcept override;
  std::string ask(std::string_view method, json::View params, Call call) override;
  const ClientNeeds& needs() const override { return needs_; }

  std::string ask_through(Channel& channel, std::string_view method, json::View params, Call call);

  const Traits& traits() const { return traits_; }
  const Principal& principal() const { return traits_.principal; }
  const Agent& agent() const;
  bool shows_apps() const { return shows_apps_; }
  bool is_stateless() const;
  bool can_answer(std::string_view method) const;
  bool can_answer_anything() const;
  Clock::duration idle_for() const;

  int log_level() const { return log_level_; }
  void set_log_level(int severity) { log_level_ = severity; }

  /// These three are for the handshake era.
  NotificationQueue& queue() { return *queue_; }
  ClientRequests& questions() { return questions_; }
  InFlight& in_flight() { return in_flight_; }

  /// It gets changes for as long as it lives.
  void add_queue(const std::shared_ptr<NotificationQueue>& queue);
  std::vector<std::shared_ptr<NotificationQueue>> queues();
  /// Held while its subscriptions at servers change, because its feeds share them.
  Mutex& subscribing() { return subscribing_; }

  /// It will send no more: its questions fail and its feeds stop, but its requests may finish.
  void hang_up();
  const Cancellation& hung_up() const { return hung_up_; }

  /// Cancels its requests too.
  void end();
  const Cancellation& ended() const { return ended_; }

 private:
  const std::string id_;
  const Traits traits_;
  const ClientNeeds needs_;
  const bool shows_apps_;
  const Cancellation hung_up_;
  const Cancellation ended_;
  const std::shared_ptr<NotificationQueue> queue_ = std::make_shared<NotificationQueue>();
  ClientRequests questions_;
  InFlight in_flight_;
  std::atomic<int> log_level_ = no_log_level;
  std::atomic<int> activities_ = 0;
  std::atomic<Clock::time_point> last_seen_ = Clock::now();
  Mutex subscribing_;  ///< Only orders the changes to its subscriptions.
  Mutex queues_mutex_;
  std::vector<std::weak_ptr<NotificationQueue>> queues_ TENON_GUARDED_BY(queues_mutex_);
};

/// Whether a server's notification reaches clients as a Change, and so is not to be relayed as it is.
bool is_change(std::string_view method);

}  // namespace tenon::gateway
