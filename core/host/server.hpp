#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "host/back_off.hpp"
#include "host/link.hpp"

namespace tenon {

/// One request to the Host, on its way to the servers.

class Errand {
 public:
  /// `options` must outlive this.
  explicit Errand(const RequestOptions& options, bool may_ask = true)
      : options_(options), scope_(options.cancellation ? CallScope(options.cancellation->call()) : CallScope()) {
    scope_.set_attended(may_ask && options.attended);
  }

  const RequestOptions& options() const { return options_; }
  Call call() const { return scope_; }

 private:
  const RequestOptions& options_;
  CallScope scope_;
};

/// A configured server through its life: trusted, started on demand, lost, and started again.
class Server {
 public:
  /// Both must outlive this.
  Server(Context& context, const config::Server& entry);

  const config::Server& entry() const { return entry_; }
  const std::string& name() const { return name_; }
  /// Whether one of its tools could have that name for a model.
  bool may_own(std::string_view wire_name) const;
  ServerLog& log() { return log_; }
  const guard::Pins& pins() const { return pins_; }
  bool accept(const ToolChange& change);

  guard::Evidence evidence() const;

  /// Runs `work(Link&)`, connecting if need be. If the connection turns out to be gone and the work
  /// certainly did not run, it gets a new one. Every failure leaves here fully explained.
  template <class Work>
  auto use(const Errand& errand, Work&& work) {
    for (int attempt = 1;; ++attempt) {
      const std::shared_ptr<Link> link = connect(errand);
      try {
        return work(*link);
      } catch (Error& error) {
        if (error.status == Status::session_lost) link->mark_lost();
        if (attempt == 2 || !error.not_run || !link->is_lost()) throw explained(std::move(error), Stage::call);
      }
    }
  }

  /// Sends any request but a tool call or a listing.
  std::string request(std::string_view method, json::View params, const Errand& errand);

  /// Subscribes to a resource, on this connection and later ones, or ends that.
  void follow(const std::string& uri, bool wanted, const Errand& errand);

  /// Hands the server's AuthProvider to `change`, without connecting.
  void change_sign_in(const Errand& errand, const std::function<void(AuthProvider&, Call)>& change);

  /// Sends a notification, if the server is connected.
  void announce(std::string_view method);

  /// A call has had its answer, so the server is in no crash loop.
  void note_success();

  /// Ends the connection, and waits for a child to exit.
  void stop();
  bool is_running();

 private:
  struct Cleared {
    config::ResolvedServer resolved;
    std::string fingerprint;
  };

  /// The entry as it is now, if it is enabled, complete and trusted.
  Cleared clear(const Errand& errand);
  std::shared_ptr<Link> connect(const Errand& errand);
  std::shared_ptr<Link> open_link(const Errand& errand);
  void renew_subscriptions(Link& link, Call call);
  void conceal_secrets(const config::ResolvedServer& resolved);
  std::shared_ptr<Link> present_link();
  void note_failure(const Error& error);
  Error explained(Error error, Stage stage);

  Context& context_;
  const config::Server& entry_;
  const std::string name_;
  const std::string wire_prefix_;
  ServerLog log_;
  const guard::Pins pins_;

  Turns connecting_;
  std::mutex mutex_;
  BackOff back_off_;
  std::optional<Error> last_failure_;
  uint64_t failed_connects_ = 0;
  uint64_t stops_ = 0;
  std::set<std::string> followed_;
  std::shared_ptr<Link> link_;
};

}  // namespace tenon
