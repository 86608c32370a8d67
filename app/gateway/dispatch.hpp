// Answers a client's messages, however they came.
#pragma once

#include "gateway/engine.hpp"
#include "gateway/errors.hpp"

namespace tenon::gateway {

struct Reply {
  std::string text;  ///< Empty if the client has cancelled the request.
  int status = http_status::ok;
};

/// Blocks until the request is done. What must reach the client before the reply goes to `channel`.
Reply dispatch(Engine& engine, Request& request, Channel& channel);

/// Tells the client's servers. May block.
void roots_changed(Engine& engine, const std::shared_ptr<Client>& client);

}  // namespace tenon::gateway
