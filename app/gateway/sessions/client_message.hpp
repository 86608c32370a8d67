#pragma once

#include <memory>
#include <string>
#include <tenon/mcp/json_rpc.hpp>

namespace tenon::gateway {

/// One message from a client, with the mistakes corrected whose meaning is clear. It borrows the text.
class ClientMessage : public mcp::Envelope {
 public:
  explicit ClientMessage(json::View text);

 private:
  void correct_arguments();

  std::shared_ptr<const std::string> corrected_params_;  ///< What `params` points into, if it was rewritten.
};

}  // namespace tenon::gateway
