#include "daemon/daemon.hpp"

#include <atomic>
#include <ctime>
#include <list>
#include <tenon/mutex.hpp>
#include <tenon/options.hpp>
#include <thread>

#include "daemon/control.hpp"
#include "os/process.hpp"

namespace tenon::daemon {
namespace {

/// The client capabilities of the `tenon` command.
constexpr std::string_view command_capabilities = R"({"elicitation":{"form":{},"url":{}}})";

/// One connection from a command. It is the Peer to which the server's notifications and questions go.
class CommandPeer final : public Peer {
 public:
  CommandPeer(os::LocalSocket socket, int process) : channel(std::move(socket)), id_(std::to_string(process)) {}

  std::string_view id() const override { return id_; }
  json::View capabilities() const override { return json::View(command_capabilities); }
  void notify(std::string_view method, json::View params) noexcept override;
  std::string ask(std::string_view method, json::View params, Call call) override;

  MessageChannel channel;
  const Cancellation ended;
  std::atomic<bool> is_using_server = false;  ///< It has come for the server, and not only for a look at the daemon.
  std::atomic<bool> wants_logs = false;
  std::atomic<bool> wants_changes = false;

 private:
  const std::string id_;
  int64_t questions_ = 0;
};

void CommandPeer::notify(std::string_view method, json::View params) noexcept {
  if (method == "notifications/message") return;  // it has come by way of the log
  try {
    channel.send(json::Object().add("notify", method).add("params", params), ended.call());
  } catch (const std::exception&) {
    // The command has gone.
  }
}

std::string CommandPeer::ask(std::string_view method, json::View params, Call call) {
  const int64_t number = ++questions_;
  channel.send(json::Object().add("ask", method).add("params", params).add("question", number), ended.call());
  for (;;) {
    std::optional<std::string> message;
    try {
      message = channel.receive(call);
    } catch (const Error&) {
      channel.send(json::Object().add("withdrawn", number), ended.call());
      throw;
    }
    if (!message) throw Error(Status::cancelled, "cancelled");
    const json::View answer(*message);
    if (answer["question"].integer() != number) continue;
    if (answer["error"]) throw decode_error(answer["error"]);
    return std::string(answer["result"].raw());
  }
}

/// The one client that all commands are to the Host, so that they share a server process.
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

/// Accepts commands on the inherited socket, and passes their requests to one server.
class Daemon {
 public:
  Daemon(HostOptions options, std::string server) : server_(std::move(server)), profile_(options.profile) {
    options.handlers.log = [this](const LogEntry& entry) {
      broadcast(&CommandPeer::wants_logs, json::Object().add("log", encode_log(entry)));
    };
    options.handlers.changed = [this](const Change& change) {
      const json::Object params = json::Object().add("uri", change.uri);
      broadcast(&CommandPeer::wants_changes,
                json::Object().add("notify", notification_for(change.what)).add("params", params));
    };
    options.timeout = std::chrono::days(1);  // each command keeps its own time
    options.working_directory = std::filesystem::current_path();
    try {
      host_ = std::make_shared<Host>(std::move(options));
      identity_ = host_->kept_identity(server_);
    } catch (const Error& error) {
      unusable_reason_ = error.status == Status::untrusted ? "it is trusted for this run only" : error.message;
    }
    listener_.folder().enter();  // so that it does not keep the first caller's working directory in use
  }

  ~Daemon() {
    listener_.close();
    end_peers();
    command_threads_.clear();
    host_.reset();  // before those who asked for the stop are hung up on
  }
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;

  void serve(Call stop) {
    constexpr Millis check_interval(250);
    const OnCancel on_stop(stop, [this] { stopping_.cancel(); });
    while (!stopping_.cancelled()) {
      if (std::optional<os::LocalSocket> socket = listener_.accept(CallScope(stopping_.call(), check_interval))) {
        accept_command(std::move(*socket));
      } else if (!has_work()) {
        break;
      }
      command_threads_.remove_if([](const CommandThreads& threads) { return threads.peer->ended.cancelled(); });
    }
    listener_.close();
    while (!stop.cancelled() && !is_urgent_ && count_users() > 0) std::this_thread::sleep_for(Millis(20));
  }

 private:
  /// The two threads that serve one connection.
  struct CommandThreads {
    std::shared_ptr<CommandPeer> peer;
    std::jthread worker;
    std::jthread hang_up_watcher;  ///< Cancels the worker's request when the command hangs up.
  };

  void accept_command(os::LocalSocket socket) {
    const std::optional<int> process = socket.peer_process();
    if (!process) return;
    const auto peer = std::make_shared<CommandPeer>(std::move(socket), *process);
    {
      const MutexLock lock(mutex_);
      std::erase_if(peers_, [](const auto& known) { return known->ended.cancelled(); });
      peers_.push_back(peer);
    }
    command_threads_.push_back({peer, std::jthread([this, peer] { serve_command(peer); }), std::jthread([peer] {
                                  peer->channel.socket().await_hang_up(peer->ended.call());
                                  peer->ended.cancel();
                                })});
  }

  void serve_command(const std::shared_ptr<CommandPeer>& peer) {
    const Call call = peer->ended.call();
    std::shared_ptr<Peer> subscriber;
    try {
      peer->channel.send(greeting(), call);
      for (;;) {
        const std::optional<std::string> message = peer->channel.receive(call);
        if (!message) break;
        const json::View request(*message);
        if (request["stop"].is("now")) is_urgent_ = true;
        if (request["stop"]) return stopping_.cancel();  // it learns of the end by the hang-up
        if (request["question"]) continue;               // an answer that came too late
        peer->is_using_server = true;
        peer->channel.send(reply_to(request, *peer, subscriber), call);
      }
    } catch (const std::exception&) {
      // The command sees the hang-up.
    }
    peer->channel.socket().hang_up();
    // After a failure the next command starts afresh, as it would without a daemon.
    if (peer->is_using_server.exchange(false) && count_users() == 0 && !runs_server()) stopping_.cancel();
  }

  json::Object reply_to(json::View request, CommandPeer& peer, std::shared_ptr<Peer>& subscriber) try {
    const bool is_subscription = request["method"].is("resources/subscribe");
    if (is_subscription) subscriber = all_subscribers();
    const RequestOptions options{.cancellation = peer.ended,
                                 .attended = false,
                                 .relay = Relay{.client = is_subscription ? subscriber : commands_, .request = &peer}};
    json::Object reply;
    if (request["follow"]) {
      peer.wants_changes = true;
      return reply.add("result", true);
    }
    if (const json::View identity = request["open"]) {
      if (const std::string why = why_unusable_for(identity.text()); !why.empty()) return reply.add("unfit", why);
      peer.wants_logs = true;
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

  std::string why_unusable_for(const std::string& identity) {
    refresh();
    return unusable_reason_.empty() && identity != identity_ ? "the daemon reads the config differently"
                                                             : unusable_reason_;
  }

  /// A server that has changed or lost its trust is not kept.
  void refresh() {
    const MutexLock reloading(reloading_);
    const std::shared_ptr<Host> old = host_if_any();
    if (!old || !old->is_outdated()) return;
    std::shared_ptr<Host> next;
    try {
      next = old->reloaded();
      if (next->kept_identity(server_) != identity_) stopping_.cancel();
    } catch (const Error&) {
      if (!next) return;  // an edit that broke the config may yet be corrected
      stopping_.cancel();
    }
    const MutexLock lock(mutex_);
    if (!stopping_.cancelled()) host_ = std::move(next);
  }

  bool has_work() {
    refresh();
    if (runs_server()) host()->tidy();
    return listener_.is_reachable() && (!command_threads_.empty() || runs_server());
  }

  bool runs_server() { return is_usable() && std::ranges::any_of(host()->activity(), &ServerActivity::connections); }

  bool is_usable() const { return unusable_reason_.empty(); }

  std::shared_ptr<Host> host() {
    if (!is_usable()) throw Error(Status::unavailable, unusable_reason_);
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
    return std::ranges::count_if(peers(),
                                 [](const auto& peer) { return peer->is_using_server && !peer->ended.cancelled(); });
  }

  void end_peers() {
    for (const auto& peer : peers()) peer->ended.cancel();
  }

  void broadcast(std::atomic<bool> CommandPeer::*wants, const json::Object& message) {
    for (const auto& peer : peers()) {
      if (*peer.*wants) peer->channel.try_send(message);
    }
  }

  const std::string server_;
  const std::string profile_;
  const int64_t started_ = std::time(nullptr);
  const std::shared_ptr<Peer> commands_ = std::make_shared<AllCommands>();
  const Cancellation stopping_;
  std::atomic<bool> is_urgent_ = false;
  os::LocalListener listener_ = inherited_listener();
  std::string identity_;
  std::string unusable_reason_;  ///< Why it can't run the server.

  Mutex reloading_;  ///< Only lets one refresh() run at a time.
  Mutex mutex_;
  std::vector<std::shared_ptr<CommandPeer>> peers_ TENON_GUARDED_BY(mutex_);
  std::weak_ptr<Peer> subscribers_ TENON_GUARDED_BY(mutex_);
  std::shared_ptr<Host> host_ TENON_GUARDED_BY(mutex_);
  std::list<CommandThreads> command_threads_;
};

}  // namespace

void run(HostOptions options, const std::string& server, Call stop) { Daemon(std::move(options), server).serve(stop); }

}  // namespace tenon::daemon
