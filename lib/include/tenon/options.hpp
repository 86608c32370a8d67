// How an application sets up a Host, and each request to it.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tenon/call.hpp>
#include <tenon/guards.hpp>
#include <tenon/input.hpp>
#include <tenon/keeper.hpp>
#include <tenon/relay.hpp>
#include <tenon/roster.hpp>
#include <tenon/trust.hpp>
#include <vector>

namespace tenon {

/// A cancellation token. It ends the requests that it was given to, at their servers too. Copies share one state.
class Cancellation {
 public:
  /// From any thread, but not from a signal handler.
  void cancel() const { scope_->cancel(); }
  bool cancelled() const { return call().cancelled(); }
  Call call() const { return *scope_; }

 private:
  std::shared_ptr<CallScope> scope_ = std::make_shared<CallScope>();
};

struct Progress {
  double done = 0;
  std::optional<double> total;
  std::string message;
};

/// A notice that a server's tools, prompts or resources have changed.
struct Change {
  enum class What { tools, prompts, resources, resource };
  std::string server;
  What what = What::tools;
  std::string uri;     ///< For What::resource.
  std::string client;  ///< The id of the one Relay::client that it concerns. Empty: any.
};

/// The address at which a person is to sign in.
struct SignIn {
  std::string server;
  std::string url;
  std::string user_code;  ///< To enter there, in the device flow.
};

/// A request for a person to enter a secret: a trusted server's entry has `${input:NAME}`, and the vault lacks it.
struct SecretRequest {
  std::string server;
  std::string name;
  std::string label;  ///< From the config, if it has one.
  Call call;
};

struct RequestOptions;

/// A call of a built-in tool. Borrowed until the function returns.
struct BuiltInCall {
  json::View arguments;
  std::string_view caller;
  Call call;
  const RequestOptions& options;  ///< Pass them on to what it asks of the Host, which then ends with it.
};

/// Runs on the caller's thread. An exception other than tenon::Error becomes a result with is_error().
using BuiltInFunction = std::function<CallResult(const BuiltInCall&)>;

/// The callbacks through which a Host reaches the application. Each is optional and may be called on any thread.
struct Handlers {
  /// Shows the screen to a person and returns the answer. One screen comes at a time.
  /// Without this handler, only what is trusted already can run.
  std::function<bool(const TrustScreen&)> trust;

  /// Asks a person whether an action may run, on the caller's thread. Without this handler the answer is no.
  std::function<bool(const Approval&)> approve;

  /// Asks a person for a value, which is then kept in the vault. Empty: they gave none.
  std::function<std::string(const SecretRequest&)> ask_secret;

  /// Tells the person, and returns at once. Without this handler a request that needs a sign-in fails
  /// with Status::auth_required, and nothing waits.
  std::function<void(const SignIn&)> sign_in;

  /// Waits for the person to paste the address that their browser ended on, for when it runs on
  /// another machine. Must return or throw once the call is cancelled.
  std::function<std::string(const std::string& server, Call)> read_callback;

  /// Where the sign-in URL of a failed request sends the browser back to. Pass what arrives there to Host::login.
  std::function<std::string()> callback_url;

  /// Must be brief, and must not call the Host.
  std::function<void(const LogEntry&)> log;

  /// Must be brief, and must not call the Host. With this handler, Tenon asks servers for changes.
  std::function<void(const Change&)> changed;

  /// Servers are told of each of these three only if it is set. It runs on the thread of the request
  /// that it belongs to, where that is known.
  std::function<ElicitationAnswer(const Elicitation&)> elicit;
  /// Returns the result of `sampling/createMessage` as JSON. Throw Status::denied to refuse.
  std::function<std::string(const Sampling&)> sample;
  /// Not asked about a server that has `roots` in its config.
  std::function<std::vector<Root>(const std::string& server)> roots;
};

/// The options that a Host is constructed with.
struct HostOptions {
  /// Replaces the user's and the project's file. Default: $TENON_CONFIG, else those two.
  std::filesystem::path config_file;
  /// Is laid over the config, and has sign-ins of its own. Default: $TENON_PROFILE.
  std::string profile;
  /// False: no server is used.
  bool servers_enabled = true;
  /// Replaces every connection_timeout and call_timeout.
  std::optional<Millis> timeout;
  /// Applies where the config has no `approvals.actions`.
  ActionPolicy actions_when_unset = ActionPolicy::ask;
  /// True: what the size limit cuts from a result is kept in the state folder, for a later process to read.
  bool overflow_on_disk = false;
  /// False: a sign-in URL only goes to Handlers::sign_in.
  bool open_browser = true;
  /// False: no grant, cache entry or log line is written. Sign-ins still are.
  bool record = true;
  /// Where variables and the XDG folders are looked up. Default: the process's environment.
  std::optional<std::map<std::string, std::string>> environment;
  /// Default: the process's.
  std::filesystem::path working_directory;
  Handlers handlers;
  /// Without one, `keep_alive` has no effect.
  Keeper keeper;
};

/// How old a list of tools, resources or prompts may be.
enum class Freshness {
  live,    ///< The server is started, and asked unless the `ttlMs` of its last answer still runs.
  cached,  ///< One from any run will do, for its `ttlMs` or else ten minutes.
  stale,   ///< One of any age will do. Only a server that has never been listed is started.
  stored,  ///< The same, but nothing is started: such a server's list is empty.
};

/// The options of one request to a Host.
struct RequestOptions {
  std::optional<Cancellation> cancellation;
  /// Called on the requesting thread.
  std::function<void(const Progress&)> progress;
  /// Replaces call_timeout.
  std::optional<Millis> timeout;
  /// False: no trust screen is shown, no approval asked and no sign-in begun for this request.
  bool attended = true;
  /// Who is asking, for the audit log. What was cut from a result can be read only by the same caller.
  std::string caller = "library";
  /// True: a model will read the answer, so all that servers wrote in it is sanitised, errors included.
  bool for_model = false;
  /// For listings and Host::info. A call always goes by the live definition.
  Freshness freshness = Freshness::live;
  /// False: a server's tool or prompt is found only by its wire name or id, so a typo starts no server.
  bool bare_names = true;
  /// Sees the live definition before a call's approval, and may throw to refuse it.
  std::function<void(const Tool&)> admit;
  /// Replaces Handlers::approve. It is asked even when `attended` is false.
  std::function<bool(const Approval&)> approve;
  /// Replaces `progress` and the handlers for elicitation, sampling and roots.
  std::optional<Relay> relay;
};

struct LoginOptions {
  /// Shows a code to enter on another device, in place of a browser's redirect.
  bool device = false;
  /// The address that a browser ended on, after the sign-in URL of an earlier failure.
  std::string callback;
};

}  // namespace tenon
