#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <tenon/turns.hpp>

#include "catalog/tool_set.hpp"
#include "guard/pins.hpp"
#include "host/context.hpp"
#include "host/input_desk.hpp"
#include "host/server_endpoint.hpp"

namespace tenon {

/// One connection to a server, and what has been learned over it. It is the source's owner, so it
/// gets the server's log messages and list changes.
class Link final : public Peer {
 public:
  struct Opening {
    const config::Server& entry;
    const config::ResolvedServer& resolved;
    std::string fingerprint;
    const guard::Pins& pins;
    std::function<void(const Error&)> on_loss;  ///< Runs on any thread, once at most.
  };

  /// Connects. `context`, `log` and the entry must outlive this.
  Link(Context& context, ServerLog& log, const Opening& opening, Call call);
  ~Link() override;

  ToolSource& source() const { return *source_; }
  Endpoint endpoint() const { return endpoint_.view(); }
  const std::string& transport() const { return transport_; }
  json::View description() const { return json::View(description_); }

  bool is_lost() const { return lost_; }
  void mark_lost() { lost_ = true; }

  enum class Freshness {
    known,    ///< The last listing, unless the server has announced a change since.
    current,  ///< Fetched again once its time is up.
  };
  std::shared_ptr<const catalog::ToolSet> tools(Freshness freshness, Call call);

  void forget_tools();

  /// Empty for a kind other than tools that the server does not claim to have.
  catalog::Listing list(const catalog::ListKind& kind, Call call);

  std::string_view id() const override { return {}; }
  json::View capabilities() const override { return input_.capabilities(); }
  void notify(std::string_view method, json::View params) noexcept override;
  std::string ask(std::string_view method, json::View params, Call call) override;

 private:
  void open_mcp(const Opening& opening, json::View settings, Call call);
  void let_roots_settle(Call call);
  void report(Change::What what, std::string uri = {}) const;

  Context& context_;
  const config::Server& entry_;
  const guard::Pins& pins_;
  ServerLog& log_;
  ServerEndpoint endpoint_;
  const InputDesk input_;
  std::string transport_;
  std::string description_;
  std::atomic<bool> lost_ = false;

  Turns listing_;
  std::mutex mutex_;
  std::shared_ptr<const catalog::ToolSet> tools_;
  uint64_t tool_changes_ = 0;
  bool asked_for_roots_ = false;
  std::condition_variable roots_asked_;

  std::unique_ptr<ToolSource> source_;
};

}  // namespace tenon
