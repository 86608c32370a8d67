// A connection to a server, the requests that are sent on it, and the answers to the server's own requests.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <tenon/mutex.hpp>
#include <tenon/options.hpp>
#include <vector>

#include "host/calls/request_context.hpp"
#include "host/servers/server_endpoint.hpp"
#include "host/servers/trusted_server.hpp"
#include "mcp/connection.hpp"
#include "mcp/pagination.hpp"

namespace tenon {

class Instance;
struct InstanceKey;

/// The router of one server's requests for input (elicitation, sampling and roots), of either era. It gets the answers
/// from the application's handlers or from a relayed client.
class InputRouter {
 public:
  /// `handlers` must outlive this. `roots` are the folders in the server's config.
  InputRouter(std::string server, const Handlers& handlers, const std::vector<std::filesystem::path>& roots,
              const InstanceKey& key);

  /// Returns the capabilities to tell the server, which are only those that answer() supports.
  json::View capabilities() const { return json::View(capabilities_); }

  /// `client` is the relayed one that the request is known to be for, or null.
  std::string answer(std::string_view method, json::View params, Peer* client, Call call) const;

  /// `params` of a relayed request, with the configured roots, or none, in place of any that its `inputResponses` give.
  std::string with_configured_roots(json::View params) const;

 private:
  std::string relay_to_client(std::string_view method, json::View params, Peer* client, Call call) const;
  std::string elicit(json::View params, Call call) const;
  std::string list_roots() const;

  const std::string server_;
  const Handlers& handlers_;
  const bool is_relayed_;
  std::vector<Root> configured_roots_;
  std::string capabilities_;
};

namespace mcp {
class Client;
struct Request;
}  // namespace mcp

/// One connection to a server, over MCP, a plugin's ToolSource or a keeper. It is the source's owning Peer, so it gets
/// the notifications and questions that belong to no one request.
class ServerConnection final : public Peer {
 public:
  struct Setup {
    const config::Server& entry;
    const TrustedServer& trusted;
    std::function<std::string()> cache_scope;   ///< Asked once any sign-in is done.
    std::function<void(const Error&)> on_loss;  ///< Runs on any thread, once at most.
  };

  /// Connects. `log` and `instance` must outlive this. It keeps `context`, and so the entry, alive.
  ServerConnection(HostContext& context, ServerLog& log, Instance& instance, const Setup& setup, Call call);
  ~ServerConnection() override;

  Instance& instance() const { return instance_; }
  ToolSource& source() const { return *source_; }
  ServerLog& log() const { return log_; }
  const InputRouter& input() const { return input_; }
  const std::string& transport() const { return transport_; }
  json::View description() const { return json::View(description_); }
  uint64_t serial() const { return serial_; }
  /// What the keys of its lists in the disk cache start with.
  std::string cache_scope() const;

  /// Whether another process runs the server.
  bool is_kept() const { return is_kept_; }
  /// Returns whether the connection has ended, or someone else has signed in or out, which leaves its session with the
  /// former account.
  bool is_lost() const { return lost_ || endpoint_.has_outdated_sign_in(); }
  void mark_lost() { lost_ = true; }
  /// Whether it has been sent anything but listings.
  bool has_served() const { return has_served_; }

  /// The request must have a caller.
  std::string send(mcp::Request&& request, Call call);

  /// Empty for a kind other than tools that the server does not claim to have.
  mcp::Listing list(const mcp::ListKind& kind, const config::Timeouts& timeouts, const Limits& limits, Call call);

  /// Logs a server's message, and passes it on to any `client` with its secrets masked.
  void on_log_message(json::View params, Peer* client) const;

  std::string_view id() const override { return {}; }
  json::View capabilities() const override { return input_.capabilities(); }
  void notify(std::string_view method, json::View params) noexcept override;
  std::string ask(std::string_view method, json::View params, Call call) override;

 private:
  enum class RootsState { unasked, asked, answered };

  bool open_kept(const Setup& setup, Call call);
  void open_mcp(const Setup& setup, json::View settings, Call call);
  std::string send_to_source(const mcp::Request& request, Call call);
  void on_notification(std::string_view method, json::View params);
  void wait_for_roots(Call call);
  void set_roots_state(RootsState step);

  const std::shared_ptr<HostContext> context_;
  const config::Server& entry_;
  ServerLog& log_;
  Instance& instance_;
  const uint64_t serial_;
  ServerEndpoint endpoint_;
  const InputRouter input_;
  std::string transport_;
  std::string description_;
  KeptServer kept_;
  bool is_kept_ = false;
  std::atomic<bool> lost_ = false;
  std::atomic<bool> has_served_ = false;

  mutable Mutex mutex_;
  std::string cache_scope_ TENON_GUARDED_BY(mutex_);
  RootsState roots_ TENON_GUARDED_BY(mutex_) = RootsState::unasked;
  Condition roots_state_changed_;

  mcp::Client* mcp_ = nullptr;  ///< The source, if it is an MCP server.
  std::unique_ptr<ToolSource> source_;
};

/// One request on its way to a server. It is the Peer that gets the request's progress and questions, and it enforces
/// the two time limits, `call_timeout` and `max_call_time`.
class OutgoingRequest final : public mcp::UserPeer {
 public:
  /// All must outlive this.
  OutgoingRequest(const RequestContext& request, const config::Server& entry, ServerConnection& connection);

  /// Sends the request. A timeout's message says which limit was reached.
  /// `arguments` are those of a tool call whose `params` has none.
  std::string send(std::string_view method, json::View params, json::View arguments = {});

  std::string_view id() const override { return id_; }
  std::string_view user() const override { return relay_ ? std::string_view(options_.caller) : ""; }
  json::View capabilities() const override { return connection_.capabilities(); }
  void notify(std::string_view method, json::View params) noexcept override;
  std::string ask(std::string_view method, json::View params, Call call) override;

 private:
  std::string with_relayed_params(json::View params) const;
  void on_progress(json::View params);
  void explain_timeout(Error& error) const;

  const RequestOptions& options_;
  const Relay* const relay_;
  Peer* client_ = nullptr;
  std::string_view id_;
  const config::Server& entry_;
  ServerConnection& connection_;
  const Millis call_timeout_;
  const Millis max_call_time_;
  CallScope total_deadline_;
  CallScope progress_deadline_;
};

}  // namespace tenon
