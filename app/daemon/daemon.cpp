#include "daemon/daemon.hpp"

#include <ctime>
#include <list>
#include <tenon/mutex.hpp>
#include <thread>

#include "daemon/command_peer.hpp"
#include "os/process.hpp"

namespace tenon::daemon {
namespace {

/// To the Host all commands are one client, so that they share a process.
class AllCommands final : public Peer {
 public:
  std::string_view id() const override { return "commands"; }
  json::View capabilities() const override { return json::View(command_capabilities); }
  void notify(std::string_view /*method*/, json::View /*params*/) noexcept override {}
  std::string ask(std::string_view /*method*/, json::View /*params*/, Call /*call*/) override {
    throw Error(Status::denied, "no one command is there to answer");
  }
};

std::string_view notification_for(Change::What what) {
  switch (what) {
    case Change::What::tools: return "notifications/tools/list_changed";
    case Change::What::prompts: return "notifications/prompts/list_changed";
    case Change::What::resources: return "notifications/resources/list_changed";
    default: return "notifications/resources/updated";
  }
}

std::string description_of(const ServerInfo& info) {
  return json::Object()
      .add("transport", info.transport)
      .add("protocolVersion", info.protocol_version)
      .add("serverInfo", json::View(info.implementation))
      .add("capabilities", json::View(info.capabilities))
      .add("instructions", info.instructions)
      .take();
}

class Daemon {
 public:
  Daemon(HostOptions options, std::string server) : server_(std::move(server)), profile_(options.profile) {
    options.handlers.log = [this](const LogEntry& entry) {
      broadcast(&CommandPeer::hears_logs, json::Object().add("log", encode_log(entry)));
    };
    options.handlers.changed = [this](const Change& change) {
      const json::Object params = json::Object().add("uri", change.uri);
      broadcast(&CommandPeer::hears_changes,
                json::Object().add("notify", notification_for(change.what)).add("params", params));
    };
    options.timeout = std::chrono::days(1);  // each command keeps its own time
    options.working_directory = std::filesystem::current_path();
    try {
      host_ = std::make_shared<Host>(std::move(options));
      identity_ = host_->kept_identity(server_);
    } catch (const Error& error) {
      unfit_ = error.status == Status::untrusted ? "it is trusted for this run only" : error.message;
    }
    listener_.folder().enter();  // so as to hold on to no folder of the first caller
  }

  ~Daemon() {
    listener_.close();
    end_peers();
    attendants_.clear();
    host_.reset();  // before those who asked for the stop are hung up on
  }
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;

  void serve(Call stop) {
    constexpr Millis chore_interval(250);
    const OnCancel on_stop(stop, [this] { leaving_.cancel(); });
    while (!leaving_.cancelled()) {
      if (std::optional<os::LocalSocket> socket = listener_.accept(CallScope(leaving_.call(), chore_interval))) {
        admit(std::move(*socket));
      } else if (!has_work()) {
        break;
      }
      attendants_.remove_if([](const Attendant& attendant) { return attendant.peer->ended.cancelled(); });
    }
    listener_.close();
    while (!stop.cancelled() && !is_urgent_ && count_users() > 0) std::this_thread::sleep_for(Millis(20));
  }

 private:
  struct Attendant {
    std::shared_ptr<CommandPeer> peer;
    std::jthread worker;
    std::jthread lookout;  ///< Cancels the worker's request when the command hangs up.
  };

  void admit(os::LocalSocket socket) {
    const std::optional<int> process = socket.peer_process();
    if (!process) return;
    const auto peer = std::make_shared<CommandPeer>(std::move(socket), *process);
    {
      const MutexLock lock(mutex_);
      std::erase_if(peers_, [](const auto& known) { return known->ended.cancelled(); });
      peers_.push_back(peer);
    }
    attendants_.push_back({peer, std::jthread([this, peer] { attend(peer); }), std::jthread([peer] {
                             peer->channel.socket().await_hang_up(peer->ended.call());
                             peer->ended.cancel();
                           })});
  }

  void attend(const std::shared_ptr<CommandPeer>& peer) {
    const Call call = peer->ended.call();
    std::shared_ptr<Peer> subscriber;
    try {
      peer->channel.send(greeting(), call);
      while (const std::optional<std::string> message = peer->channel.receive(call)) {
        const json::View request(*message);
        if (request["stop"].is("now")) is_urgent_ = true;
        if (request["stop"]) return leaving_.cancel();  // it learns of the end by the hang-up
        if (request["question"]) continue;              // an answer that came too late
        peer->is_using = true;
        peer->channel.send(reply_to(request, *peer, subscriber), call);
      }
    } catch (const std::exception&) {
      // The command sees the hang-up.
    }
    peer->channel.socket().hang_up();
    // After a failure the next command starts afresh, as it would without a daemon.
    if (peer->is_using.exchange(false) && count_users() == 0 && !runs_server()) leaving_.cancel();
  }

  json::Object reply_to(json::View request, CommandPeer& peer, std::shared_ptr<Peer>& subscriber) try {
    const bool is_subscription = request["method"].is("resources/subscribe");
    if (is_subscription) subscriber = all_subscribers();
    const RequestOptions options{.cancellation = peer.ended,
                                 .attended = false,
                                 .relay = Relay{.client = is_subscription ? subscriber : commands_, .request = &peer}};
    json::Object reply;
    if (request["follow"]) {
      peer.hears_changes = true;
      return reply.add("result", true);
    }
    if (const json::View identity = request["open"]) {
      if (const std::string why = why_unfit_for(identity.text()); !why.empty()) return reply.add("unfit", why);
      peer.hears_logs = true;
      const std::string description = description_of(host()->info(server_, options));
      return reply.add("result", json::View(description));
    }
    const std::string result = host()->request_as_keeper(server_, request["method"].text(), request["params"], options);
    return reply.add("result", json::View(result));
  } catch (const Error& error) {
    return json::Object().add("error", encode_error(error));
  }

  /// Subscriptions end when the last command lets go of this.
  std::shared_ptr<Peer> all_subscribers() {
    const MutexLock lock(mutex_);
    std::shared_ptr<Peer> all = subscribers_.lock();
    if (!all) subscribers_ = all = std::make_shared<AllCommands>();
    return all;
  }

  json::Object greeting() {
    return json::Object()
        .add("build", build_stamp())
        .add("server", server_)
        .add("profile", profile_)
        .add("pid", os::own_process_id())
        .add("started", started_)
        .add("busy", count_users());
  }

  std::string why_unfit_for(const std::string& identity) {
    refresh();
    return unfit_.empty() && identity != identity_ ? "the daemon reads the config differently" : unfit_;
  }

  /// A server that has changed or lost its trust is not kept.
  void refresh() {
    const MutexLock reloading(reloading_);
    const std::shared_ptr<Host> old = host_if_any();
    if (!old || !old->is_outdated()) return;
    std::shared_ptr<Host> next;
    try {
      next = old->reloaded();
      if (next->kept_identity(server_) != identity_) leaving_.cancel();
    } catch (const Error&) {
      if (!next) return;  // an edit that broke the config may yet be mended
      leaving_.cancel();
    }
    const MutexLock lock(mutex_);
    if (!leaving_.cancelled()) host_ = std::move(next);
  }

  bool has_work() {
    refresh();
    if (runs_server()) host()->tidy();
    return listener_.is_reachable() && (!attendants_.empty() || runs_server());
  }

  bool runs_server() {
    return host_is_whole() && std::ranges::any_of(host()->activity(), &ServerActivity::connections);
  }

  bool host_is_whole() const { return unfit_.empty(); }

  std::shared_ptr<Host> host() {
    if (!host_is_whole()) throw Error(Status::unavailable, unfit_);
    return host_if_any();
  }

  std::shared_ptr<Host> host_if_any() {
    const MutexLock lock(mutex_);
    return host_;
  }

  std::vector<std::shared_ptr<CommandPeer>> peers() {
    const MutexLock lock(mutex_);
    return peers_;
  }

  int64_t count_users() {
    return std::ranges::count_if(peers(), [](const auto& peer) { return peer->is_using && !peer->ended.cancelled(); });
  }

  void end_peers() {
    for (const auto& peer : peers()) peer->ended.cancel();
  }

  void broadcast(std::atomic<bool> CommandPeer::*hears, const json::Object& message) {
    for (const auto& peer : peers()) {
      if (*peer.*hears) peer->channel.offer(message);
    }
  }

  const std::string server_;
  const std::string profile_;
  const int64_t started_ = std::time(nullptr);
  const std::shared_ptr<Peer> commands_ = std::make_shared<AllCommands>();
  const Cancellation leaving_;
  std::atomic<bool> is_urgent_ = false;
  os::LocalListener listener_ = inherited_listener();
  std::string identity_;
  std::string unfit_;  ///< Why it can't run the server.

  Mutex reloading_;  ///< Only lets one refresh() run at a time.
  Mutex mutex_;
  std::vector<std::shared_ptr<CommandPeer>> peers_ TENON_GUARDED_BY(mutex_);
  std::weak_ptr<Peer> subscribers_ TENON_GUARDED_BY(mutex_);
  std::shared_ptr<Host> host_ TENON_GUARDED_BY(mutex_);
  std::list<Attendant> attendants_;
};

}  // namespace

void run(HostOptions options, const std::string& server, Call stop) { Daemon(std::move(options), server).serve(stop); }

}  // namespace tenon::daemon
