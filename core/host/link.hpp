#pragma once

#include <atomic>
#include <memory>
#include <tenon/mutex.hpp>

#include "catalog/pagination.hpp"
#include "host/clearance.hpp"
#include "host/input_desk.hpp"
#include "host/server_endpoint.hpp"

namespace tenon {

class Instance;
namespace mcp {
class Client;
}

/// One connection to a server. It is the source's owner, so it gets what belongs to no one request.
class Link final : public Peer {
 public:
  struct Opening {
    const config::Server& entry;
    const Clearance& cleared;
    std::function<std::string()> cache_scope;   ///< Asked once any sign-in is done.
    std::function<void(const Error&)> on_loss;  ///< Runs on any thread, once at most.
  };

  /// Connects. `log` and `instance` must outlive this. It keeps `context`, and so the entry, alive.
  Link(Context& context, ServerLog& log, Instance& instance, const Opening& opening, Call call);
  ~Link() override;

  Instance& instance() const { return instance_; }
  ToolSource& source() const { return *source_; }
  ServerLog& log() const { return log_; }
  const InputDesk& input() const { return input_; }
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
  catalog::Listing list(const catalog::ListKind& kind, const config::Timeouts& timeouts, const config::Limits& limits,
                        Call call);

  /// Logs a server's message, and passes it on to any `client` with its secrets masked.
  void take_log_message(json::View params, Peer* client) const;

  std::string_view id() const override { return {}; }
  json::View capabilities() const override { return input_.capabilities(); }
  void notify(std::string_view method, json::View params) noexcept override;
  std::string ask(std::string_view method, json::View params, Call call) override;

 private:
  enum class Roots { unasked, asked, answered };

  bool open_kept(const Opening& opening, Call call);
  void open_mcp(const Opening& opening, json::View settings, Call call);
  void let_roots_settle(Call call);
  void note_roots(Roots step);

  const std::shared_ptr<Context> context_;
  const config::Server& entry_;
  ServerLog& log_;
  Instance& instance_;
  const uint64_t serial_;
  ServerEndpoint endpoint_;
  const InputDesk input_;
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
