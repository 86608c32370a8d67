// The parts that every way in shares.
#pragma once

#include "gateway/addresses.hpp"
#include "gateway/clients.hpp"
#include "gateway/meter.hpp"
#include "gateway/outgoing/omission_log.hpp"
#include "gateway/rounds.hpp"

namespace tenon::gateway {

/// Each member may use those above it.
struct Engine {
  explicit Engine(const Options& options);

  /// Tells the clients that it concerns. Never blocks.
  void announce(const std::string& profile, const Change& change) const;

  const Cancellation draining;
  const Addresses addresses;
  Meter meter;
  outgoing::OmissionLog omissions;
  Clients clients;
  std::atomic<bool> has_reloaded = false;  ///< Since subscriptions were last renewed.
  Hosts hosts;
  const std::unique_ptr<Offer> offer;
  Rounds rounds;

 private:
  std::unique_ptr<Offer> make_offer(const Options& options);
  void reloaded(const std::string& profile);
};

}  // namespace tenon::gateway
