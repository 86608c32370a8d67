#pragma once

#include "guard/pins.hpp"
#include "host/clearance.hpp"
#include "host/errand.hpp"
#include "host/instance_pool.hpp"

namespace tenon {

/// A configured server under one reading of the config: its guards, and the way to its connections.
class Server {
 public:
  using Tools = std::shared_ptr<const catalog::ToolSet>;

  /// Both must outlive this.
  Server(Context& context, const config::Server& entry);

  /// Shares what runs of `earlier`, if it is still trusted and would be started in the same way.
  void inherit(const Server& earlier);

  const config::Server& entry() const { return entry_; }
  const std::string& name() const { return name_; }
  /// Whether one of its tools could have that name for a model.
  bool may_own(std::string_view wire_name) const;
  ServerLog& log() { return pool_->log(); }
  const guard::Pins& pins() const { return pins_; }
  bool accept(const ToolChange& change);

  guard::Evidence evidence() const;
  ServerActivity activity() const;
  std::string kept_identity() { return clearance(CallScope()).kept_identity; }

  /// Runs `work(Link&)`, connecting if need be. If the connection turns out to be gone and the work
  /// certainly did not run, it gets a new one. Every failure leaves here fully explained.
  template <class Work>
  auto use(const Errand& errand, Work&& work) {
    const Lease lease(*this, errand);
    for (int attempt = 1;; ++attempt) {
      const std::shared_ptr<Link> link = connect(*lease.instance, errand.call());
      try {
        return work(*link);
      } catch (Error& error) {
        const bool needs_a_person = error.status == Status::auth_required && link->is_kept();
        if (needs_a_person) lease.instance->shuns_keeper = true;
        if (needs_a_person || error.status == Status::session_lost) link->mark_lost();
        if (attempt == 2 || !error.not_run || !link->is_lost()) throw pool_->explained(std::move(error), Stage::call);
      }
    }
  }

  /// These two are as fresh as the errand asks.
  std::shared_ptr<const KnownList> list(const catalog::ListKind& kind, const Errand& errand);
  Tools tools(const Errand& errand);

  /// What tools() gives under Freshness::stored if there is no listing.
  static const Tools& never_listed();
  /// What tools() last gave under this reading of the config, if the errand takes any age. Else null.
  Tools tools_at_hand(const Errand& errand);
  /// Its description, with what it is known to have said of itself. Starts nothing.
  std::string about(const Errand& errand);

  /// The last listing on the present connection, unless the server has announced a change since.
  Tools known_tools(const Errand& errand);
  Tools known_tools_on(Link& link, Call call);
  /// Fetched again once its time is up.
  Tools live_tools(const Errand& errand);

  /// Sends any request but a tool call.
  std::string request(std::string_view method, json::View params, const Errand& errand);

  /// Subscribes to a resource, on this connection and later ones, or ends that.
  void follow(const std::string& uri, bool wanted, const Errand& errand);

  /// Hands the server's endpoint to `change`, without connecting.
  void change_sign_in(const Errand& errand, const std::function<void(ServerEndpoint&, Call)>& change);

  /// Tells the errand's connection, if there is one.
  void announce_new_roots(const Errand& errand);

  void tidy();

  /// Ends the connections, and waits for children to exit.
  void stop();
  /// Ends them only if no other reading of the config shares them. Nothing else may be called afterwards.
  void let_go() { pool_.reset(); }

 private:
  /// Keeps the errand's instance from being stopped as idle.
  struct Lease {
    Lease(Server& server, const Errand& errand)
        : instance(server.pool_->instance_for({server.entry_, errand.relay()})) {}
    ~Lease() { instance->touch(); }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    const std::shared_ptr<Instance> instance;
  };

  Clearance clearance(Call call);
  std::string connection_identity(const Clearance& cleared) const;
  std::string cache_scope(const Clearance& cleared, const Seat& seat) const;
  std::shared_ptr<Link> connect(Instance& instance, Call call);
  std::shared_ptr<Link> open_link(Instance& instance, Call call);
  void send_for_each(Link& link, std::string_view method, const std::vector<std::string>& uris, Call call);

  /// Asks the server, unless this connection has given a listing that is fresh. `otherwise` is as for KnownList.
  std::shared_ptr<const KnownList> list_on(Link& link, const catalog::ListKind& kind, Millis otherwise, Call call);
  std::shared_ptr<const KnownList> fetch(Link& link, const catalog::ListKind& kind, const Lists::Slot& before,
                                         Call call);
  std::shared_ptr<const KnownList> recall(Instance& instance, const catalog::ListKind& kind, const Errand& errand);
  Tools vetted(Instance& instance, const std::shared_ptr<const KnownList>& tools);

  Context& context_;
  const config::Server& entry_;
  const std::string name_;
  const std::string wire_prefix_;
  const guard::Pins pins_;
  std::shared_ptr<InstancePool> pool_;
};

}  // namespace tenon
