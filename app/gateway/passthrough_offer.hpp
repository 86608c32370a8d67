#pragma once

#include "gateway/offer.hpp"

namespace tenon::gateway {

/// One server, with its names, results and errors unaltered.
class PassthroughOffer : public Offer {
 public:
  explicit PassthroughOffer(std::string server) : server_(std::move(server)) {}

  ServerInfo describe(const Request& request) override;
  Terms terms_for(const Request& request) override;
  std::string answer(const Request& request, RequestOptions options) override;

 private:
  ServerInfo info_for(const Request& request) const;

  const std::string server_;
};

}  // namespace tenon::gateway
