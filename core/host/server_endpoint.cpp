#include "host/server_endpoint.hpp"

namespace tenon {

ServerEndpoint::ServerEndpoint(std::string name, const config::ResolvedServer& resolved, ServerLog& log,
                               const config::Limits& limits)
    : name_(std::move(name)), url_(resolved.url), log_(log) {
  abi_.name = bridge::to_abi(name_);
  abi_.url = bridge::to_abi(url_);
  abi_.network = bridge::to_abi("{}");
  abi_.max_message_bytes = limits.max_message_bytes;
  abi_.log = [](void* self, int32_t level, tenon_str text) noexcept {
    static_cast<ServerEndpoint*>(self)->log_.write(static_cast<LogLevel>(level), bridge::from_abi(text));
  };
  abi_.conceal = [](void* self, tenon_str secret) noexcept {
    static_cast<ServerEndpoint*>(self)->log_.redactor().add(bridge::from_abi(secret));
  };
}

}  // namespace tenon
