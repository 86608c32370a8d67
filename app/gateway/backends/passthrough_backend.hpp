#pragma once

#include "gateway/backends/backend.hpp"

namespace tenon::gateway {

/// The Backend that serves one server, with its names, results and errors unaltered.
class PassthroughBackend : public Backend {
 public:
  explicit PassthroughBackend(std::string server) : server_(std::move(server)) {}

  ServerInfo describe(const Request& request) override;
  RelayOptions relay_options_for(const Request& request) override;
  std::string answer(const Request& request, RequestOptions options) override;

 private:
  ServerInfo info_for(const Request& request) const;

  const std::string server_;
};

}  // namespace tenon::gateway
