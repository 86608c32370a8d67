#include "config/gateway.hpp"
#include "host/state.hpp"

namespace tenon {

GatewaySettings Host::gateway_settings() const {
  return config::resolve_gateway(state_->context.config.gateway, state_->context.environment);
}

}  // namespace tenon
