// The parts that every way in shares.
#pragma once

#include "gateway/backends/resource_uris.hpp"
#include "gateway/input/input_rounds.hpp"
#include "gateway/outgoing/omission_log.hpp"
#include "gateway/request_stats.hpp"
#include "gateway/sessions/clients.hpp"

namespace tenon::gateway {

/// Each member may use those above it.
struct Engine {
  explicit Engine(const Options& options);

  /// Tells the clients that it concerns. Never blocks.
  void announce(const std::string& profile, const Change& change) const;

  const Cancellation draining;
  const ResourceUris resource_uris;
  RequestStats request_stats;
  outgoing::OmissionLog omissions;
  Clients clients;
  std::atomic<bool> has_reloaded = false;  ///< Since subscriptions were last renewed.
  Hosts hosts;
  const std::unique_ptr<Backend> backend;
  InputRounds rounds;

 private:
  std::unique_ptr<Backend> make_backend(const Options& options);
  void reloaded(const std::string& profile);
};

}  // namespace tenon::gateway
