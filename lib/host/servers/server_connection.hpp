#pragma once

#include <atomic>
#include <memory>
#include <tenon/mutex.hpp>

#include "host/calls/input_router.hpp"
#include "host/servers/server_endpoint.hpp"
#include "host/servers/trusted_server.hpp"
#include "mcp/pagination.hpp"

namespace tenon {

class Instance;
namespace mcp {
class Client;
}

/// One connection to a server. It is the source's owner, so it gets what belongs to no one request.
class ServerConnection final : public Peer {
 public:
  struct Setup {
    const config::Server& entry;
    const TrustedServer& trusted;
    std::function<std::string()> cache_scope;   ///< Asked once any sign-in is done.
    std::function<void(const Error&)> on_loss;  ///< Runs on any thread, once at most.
  };

  /// Connects. `log` and `instance` must outlive this. It keeps `context`, and so the entry, alive.
  ServerConnection(Context& context, ServerLog& log, Instance& instance, const Setup& setup, Call call);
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
  /// Also if someone else has signed in or out: its session belongs to the former account.
  bool is_lost() const { return lost_ || endpoint_.has_outdated_sign_in(); }
  void mark_lost() { lost_ = true; }
  /// Whether it has been sent anything but listings.
  bool has_served() const { return has_served_; }

  std::string send(std::string_view method, json::View params, Peer& caller, Relay::Leave leave, Call call);

  /// Empty for a kind other than tools that the server does not claim to have.
  mcp::Listing list(const mcp::ListKind& kind, const config::Timeouts& timeouts, const Limits& limits, Call call);

  /// Logs a server's message, and passes it on to any `client` with its secrets masked.
  void take_log_message(json::View params, Peer* client) const;

  std::string_view id() const override { return {}; }
  json::View capabilities() const override { return input_.capabilities(); }
  void notify(std::string_view method, json::View params) noexcept override;
  std::string ask(std::string_view method, json::View params, Call call) override;

 private:
  enum class Roots { unasked, asked, answered };

  bool open_kept(const Setup& setup, Call call);
  void open_mcp(const Setup& setup, json::View settings, Call call);
  void let_roots_settle(Call call);
  void note_roots(Roots step);

  const std::shared_ptr<Context> context_;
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
  Roots roots_ TENON_GUARDED_BY(mutex_) = Roots::unasked;
  std::condition_variable roots_moved_on_;

  mcp::Client* mcp_ = nullptr;  ///< The source, if it is an MCP server.
  std::unique_ptr<ToolSource> source_;
};

}  // namespace tenon
