// Takes a request to the Offer, and sees to the input that it needs on the way.
#pragma once

#include "gateway/offer.hpp"
#include "gateway/parking.hpp"
#include "gateway/seal.hpp"

namespace tenon::gateway {

/// A client of the handshake era is asked while its request runs. A stateless one gets `input_required`, and
/// what the next round must know travels in the sealed `requestState`:
///
///     approval   "asked" or "given"
///     state      the server's own requestState
///     responses  the inputResponses that an approval held up
///     parked     the ticket of a call that waits in this process
class Rounds {
 public:
  Rounds(Hosts& hosts, Offer& offer) : offer_(offer), seal_(hosts) {}

  std::string answer(const Request& request, const Offer::Terms& terms, Peer& peer);

  void expire() { parking_.expire(); }
  size_t parked() { return parking_.size(); }

 private:
  std::string answer_in_one_round(const Request& request, const Offer::Terms& terms, Peer& peer);
  std::string play_round(const Request& request, const Offer::Terms& terms, Peer& peer, json::View carried);
  std::string attend(std::shared_ptr<ParkedCall> call, const Request& request, Peer& peer);
  std::string input_required(const Request& request, std::string_view key, json::View question, json::View carried);

  Offer& offer_;
  Seal seal_;
  Parking parking_;
};

}  // namespace tenon::gateway
