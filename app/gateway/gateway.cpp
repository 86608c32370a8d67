#include "gateway/gateway.hpp"

#include <tenon/event_loop.hpp>

#include "gateway/endpoints.hpp"
#include "gateway/sessions/subscriptions.hpp"
#include "os/process.hpp"

namespace tenon::gateway {

/// The gateway's parts, and the background threads that maintain them.
struct Gateway::State {
  explicit State(const Options& options) : engine(options) {}

  /// Reloads a changed config, ends what has timed out and retries failed lists. None of this blocks for long.
  void expire_and_reload() {
    engine.hosts.refresh();
    engine.rounds.expire();
    const Millis session_timeout = engine.hosts.settings()->session_timeout;
    const bool is_drained = Clock::now() >= drained_at.load();
    engine.clients.end_if([&](const Client& client) {
      return is_drained || (!client.traits().is_on_stream && client.idle_for() > session_timeout);
    });
    engine.backend->tick();
  }

  void renew() {
    if (engine.has_reloaded.exchange(false)) renew_subscriptions(engine, closing);
  }

  Ticker every(Millis pause, std::function<void()> task) {
    return {pause, [this, task = std::move(task)] {
              try {
                task();
              } catch (const std::exception& error) {
                engine.hosts.log(LogLevel::error, std::string("housekeeping failed: ") + error.what());
              }
            }};
  }

  Engine engine;
  KeepAlives keep_alives;
  SseEndpoint sse{engine, keep_alives};
  const Cancellation closing;
  std::atomic<Clock::time_point> drained_at = Clock::time_point::max();
  // A thread each, because the renewer and the releaser wait for servers.
  Ticker expirer = every(Millis(250), [this] { expire_and_reload(); });
  Ticker keep_alive_sender = every(Millis(250), [this] { keep_alives.send_due(); });
  Ticker renewer = every(Millis(250), [this] { renew(); });
  Ticker releaser = every(Millis(500), [this] { engine.hosts.release_unused(); });
  Ticker trimmer = every(std::chrono::seconds(3), os::release_free_memory);
};

Gateway::Gateway(const Options& options) {
  use_event_loop();
  state_ = std::make_unique<State>(options);
}

Gateway::~Gateway() {
  state_->closing.cancel();
  keep_only([](const Principal&) { return false; });
}

GatewaySettings Gateway::settings() const { return *state_->engine.hosts.settings(); }

std::shared_ptr<Host> Gateway::host(const std::string& profile) { return state_->engine.hosts.of(profile); }

void Gateway::refresh() { state_->engine.hosts.refresh(); }

void Gateway::serve_http(const HttpExchange& exchange, const Principal& principal) {
  serve_streamable_http(state_->engine, state_->keep_alives, exchange, principal);
}

void Gateway::serve_sse(const HttpExchange& exchange, const Principal& principal, std::string_view post_path) {
  state_->sse.serve(exchange, principal, post_path);
}

void Gateway::serve_stream(int in, int out, const Principal& principal, Call stop) {
  serve_stdio(state_->engine, in, out, principal, stop);
}

void Gateway::keep_only(const std::function<bool(const Principal&)>& is_authorized) {
  state_->engine.clients.end_if([&](const Client& client) { return !is_authorized(client.principal()); });
}

void Gateway::begin_drain() {
  state_->drained_at = std::min(state_->drained_at.load(), Clock::now() + settings().drain_timeout);
  state_->engine.draining.cancel();
}

std::optional<Error> Gateway::config_failure() const { return state_->engine.hosts.failure(); }

Stats Gateway::stats() const {
  Stats stats = state_->engine.request_stats.read();
  stats.sessions = state_->engine.clients.session_count();
  stats.suspended = state_->engine.rounds.suspended();
  return stats;
}

}  // namespace tenon::gateway
