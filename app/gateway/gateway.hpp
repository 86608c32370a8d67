// Serves MCP to clients of either era. Who may come in is for the door to decide.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tenon/host.hpp>
#include <tenon/services/http_server.hpp>
#include <vector>

namespace tenon::gateway {

struct Agent;

/// Whom the door has let in.
struct Principal {
  std::string name;     ///< The token's name, or "local".
  std::string profile;  ///< Empty: that of Options::host.

  bool operator==(const Principal&) const = default;
};

/// How the merged tools are offered.
enum class Mode {
  all,     ///< Each is listed.
  search,  ///< Through tools that search, load and call them.
  single,  ///< Through one tool that lists and calls them.
};

struct Options {
  /// Its `log` handler also gets what the gateway has to say.
  HostOptions host;
  /// The one server to bridge unaltered. Empty: all are merged.
  std::string passthrough;
  Mode mode = Mode::all;
  /// What every client is taken to be. Null: its `clientInfo` decides.
  const Agent* agent = nullptr;
};

struct Stats {
  /// The upper bounds of the latency buckets, in seconds.
  static constexpr std::array<double, 10> latency_bounds{0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120};

  struct Requests {
    std::string_view method;   ///< One of MCP's, or "other".
    std::string_view outcome;  ///< "ok", "error" or "cancelled".
    uint64_t count = 0;
  };

  std::vector<Requests> requests;  ///< Those that have happened.
  uint64_t in_flight = 0;
  uint64_t suspended = 0;  ///< Calls that wait for a stateless client to come back with an answer.
  uint64_t sessions = 0;
  /// Not cumulative. The last is for what took longer than every bound.
  std::array<uint64_t, latency_bounds.size() + 1> latency_counts{};
  double latency_seconds = 0;  ///< The sum.
};

/// Every method may be called from many threads at once.
class Gateway {
 public:
  /// Reads the config, and throws if it is broken or lacks the passthrough server. Starts no server.
  explicit Gateway(const Options& options);
  /// Only once every serve_http(), serve_sse() and serve_stream() has returned.
  ~Gateway();
  Gateway(const Gateway&) = delete;
  Gateway& operator=(const Gateway&) = delete;

  /// As the config has them now.
  GatewaySettings settings() const;

  /// The profile's present Host, which a reload replaces: ask again rather than keep it.
  std::shared_ptr<Host> host(const std::string& profile = {});

  /// Takes in changed files now, and not within the next second.
  void refresh();

  /// A POST, GET or DELETE of the MCP endpoint, once the door has admitted it.
  void serve_http(const HttpExchange& exchange, const Principal& principal);

  /// Likewise a GET or POST of HTTP+SSE. `post_path` is that endpoint's path, as the client has to write it.
  void serve_sse(const HttpExchange& exchange, const Principal& principal, std::string_view post_path);

  /// Newline-delimited JSON-RPC with one client. Returns after the end of input, `stop` or begin_drain(), once
  /// running requests have finished or had `drain_timeout`. Closes neither descriptor.
  void serve_stream(int in, int out, const Principal& principal, Call stop);

  /// Ends the sessions, streams and requests of everyone else.
  void keep_only(const std::function<bool(const Principal&)>& is_authorized);

  /// Ends the streams that only wait for news, and lets calls finish.
  void begin_drain();

  /// What is wrong with the config, while the last good one is in use.
  std::optional<Error> config_failure() const;

  Stats stats() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tenon::gateway
