// A command's side of the daemon: a ToolSource that forwards each request to it.
#include <tenon/mutex.hpp>
#include <tenon/options.hpp>
#include <thread>

#include "daemon/control.hpp"
#include "daemon/daemon.hpp"

namespace tenon::daemon {
namespace {

/// Thrown when a server can't be kept alive. Nothing has been sent to it.
struct CannotKeepAlive : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A server's question that the command is answering. It has a thread of its own, since the daemon may withdraw it or
/// go on without it.
class OpenQuestion {
 public:
  OpenQuestion(std::string message, Peer& caller, MessageChannel& channel, Call call)
      : scope_(call),
        thread_([this, text = std::move(message), &caller, &channel] { answer(json::View(text), caller, channel); }) {}
  ~OpenQuestion() { scope_.cancel(); }
  OpenQuestion(const OpenQuestion&) = delete;
  OpenQuestion& operator=(const OpenQuestion&) = delete;

 private:
  void answer(json::View question, Peer& caller, MessageChannel& channel) const try {
    json::Object reply;
    reply.add("question", question["question"]);
    try {
      const std::string result = caller.ask(question["ask"].text(), question["params"], scope_);
      reply.add("result", json::View(result));
    } catch (const Error& error) {
      reply.add("error", encode_error(error));
    }
    channel.send(reply, scope_);
  } catch (const std::exception&) {
    channel.socket().hang_up();
  }

  CallScope scope_;
  std::jthread thread_;
};

/// A ToolSource whose server runs in a daemon. Each running request has a channel of its own.
class DaemonSource final : public ToolSource {
 public:
  explicit DaemonSource(const KeptServer& server) : server_(server), name_(server.identity.substr(0, 32)) {}
  ~DaemonSource() override { closing_.cancel(); }

  /// Returns the server's transport.
  std::string open(std::vector<std::string> arguments, Call call) {
    arguments.push_back(server_.name);
    for (int attempt = 0; description_.empty(); ++attempt) {
      constexpr int most_attempts = 5;  // each may meet a daemon that is just leaving
      if (attempt == most_attempts) throw CannotKeepAlive("the daemon does not start");
      if (std::unique_ptr<MessageChannel> channel = reach_or_start(arguments, call))
        open_server(std::move(channel), call);
    }
    if (server_.follower) start_following(call);
    return json::View(description_)["transport"].text();
  }

  std::string describe(Call /*call*/) override { return description_; }
  std::string list_tools(json::View params, Call call) override { return send("tools/list", params, nullptr, call); }
  std::string call_tool(json::View params, Peer& caller, Call call) override {
    return send("tools/call", params, &caller, call);
  }
  std::string request(std::string_view method, json::View params, Peer& caller, Call call) override {
    return send(method, params, &caller, call);
  }

 private:
  /// Connects to the daemon of this build. If there is none, starts one and returns null.
  std::unique_ptr<MessageChannel> reach_or_start(const std::vector<std::string>& arguments, Call call) try {
    constexpr Millis time_to_exit = std::chrono::seconds(5);
    const SocketFolder& folder = folder_.emplace();
    std::optional<DaemonConnection> daemon = DaemonConnection::at(folder, name_, call);
    if (daemon && daemon->greeting_member("build").is(build_stamp())) return std::move(daemon->channel);
    if (daemon && daemon->channel->send(json::Object().add("stop", "when-done"), call))
      daemon->channel->socket().await_hang_up(CallScope(call, time_to_exit));
    folder.start_unless_running(name_, arguments, call);
    return nullptr;
  } catch (const Error& error) {
    call.check();
    throw CannotKeepAlive(error.message);
  }

  /// Leaves the description empty if the daemon hangs up.
  void open_server(std::unique_ptr<MessageChannel> channel, Call call) try {
    if (!channel->send(json::Object().add("open", server_.identity), call)) return;
    if (const auto outcome = await_outcome(*channel, nullptr, call))
      description_ = take_result(std::move(channel), json::View(*outcome));
  } catch (Error& error) {
    throw std::move(error).at(Stage::handshake);
  }

  std::unique_ptr<MessageChannel> take_channel(Call call) {
    UniqueLock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      std::optional<DaemonConnection> daemon = folder_ ? DaemonConnection::at(*folder_, name_, call) : std::nullopt;
      if (!daemon || !daemon->greeting_member("build").is(build_stamp())) throw gone().before_it_ran();
      return std::move(daemon->channel);
    }
    std::unique_ptr<MessageChannel> channel = std::move(idle_.back());
    idle_.pop_back();
    return channel;
  }

  Error gone() const {
    server_.lost();
    return {Status::unavailable, "the daemon that kept the server alive has ended"};
  }

  std::string send(std::string_view method, json::View params, Peer* caller, Call call) {
    return exchange(json::Object().add("method", method).add("params", params), caller, call);
  }

  /// A channel that is not put back is closed, which cancels the request.
  std::string exchange(const json::Object& request, Peer* caller, Call call) {
    std::unique_ptr<MessageChannel> channel = take_channel(call);
    if (!channel->send(request, call)) throw gone().before_it_ran();
    const std::optional<std::string> outcome = await_outcome(*channel, caller, call);
    if (!outcome) throw gone();
    return take_result(std::move(channel), json::View(*outcome));
  }

  std::string take_result(std::unique_ptr<MessageChannel> channel, json::View said) {
    const MutexLock lock(mutex_);
    idle_.push_back(std::move(channel));
    if (const json::View result = said["result"]; result.exists()) return std::string(result.raw());
    if (said["unfit"]) throw CannotKeepAlive(said["unfit"].text());
    throw decode_error(said["error"]);
  }

  /// Nothing if the daemon hangs up.
  std::optional<std::string> await_outcome(MessageChannel& channel, Peer* caller, Call call) const {
    std::optional<OpenQuestion> question;
    for (;;) {
      std::optional<std::string> message = channel.receive(call);
      if (!message) break;
      const std::vector<json::Member> parts = json::View(*message).members();
      if (parts.empty()) break;
      const auto& [kind, value] = parts.front();
      if (kind == "result" || kind == "error" || kind == "unfit") return message;
      if (kind == "log") server_.log(decode_log(value));
      if (kind == "notify" && caller) caller->notify(value.text(), json::View(*message)["params"]);
      if (kind == "withdrawn") question.reset();
      if (kind == "ask" && caller) question.emplace(*message, *caller, channel, call);
    }
    return std::nullopt;
  }

  void start_following(Call call) {
    std::unique_ptr<MessageChannel> channel = take_channel(call);
    channel->send(json::Object().add("follow", true), call);
    await_outcome(*channel, nullptr, call);
    follower_ = std::jthread([this, channel = std::move(channel)] {
      try {
        if (!await_outcome(*channel, server_.follower, closing_.call())) server_.lost();
      } catch (const Error&) {
        // This source is closing.
      }
    });
  }

  const KeptServer& server_;
  const std::string name_;
  std::optional<SocketFolder> folder_;
  std::string description_;
  Mutex mutex_;
  std::vector<std::unique_ptr<MessageChannel>> idle_ TENON_GUARDED_BY(mutex_);
  const Cancellation closing_;
  std::jthread follower_;
};

}  // namespace

Keeper keeper_started_with(std::vector<std::string> arguments) {
  return [arguments = std::move(arguments)](const KeptServer& server, Call call) -> KeptConnection {
    try {
      auto source = std::make_unique<DaemonSource>(server);
      std::string transport = source->open(arguments, call);
      return {std::move(source), std::move(transport)};
    } catch (const CannotKeepAlive& why) {
      server.log({.server = server.name,
                  .level = LogLevel::warning,
                  .text = std::string("it is not kept alive: ") + why.what()});
      return {};
    }
  };
}

}  // namespace tenon::daemon
