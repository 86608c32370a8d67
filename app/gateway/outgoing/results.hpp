// Results, as a client gets them.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "gateway/outgoing/shape.hpp"

namespace tenon::gateway::outgoing {

/// Where a result has come from, and where it goes.
struct Delivery {
  std::string_view revision;  ///< The client's.
  std::string_view method;
  View request_params;
  View implementation;           ///< The serverInfo.
  std::string_view passthrough;  ///< The one server that is bridged. Empty: all are merged.
  bool is_verbatim = false;      ///< The client and the server share an era, so only what is invalid may change.
  std::function<void(const Omission&)> on_omission;
};

/// `result`, from a server of either era, made valid for the client. Throws if it can't be.
std::string result_for(const Delivery& delivery, std::string result);

}  // namespace tenon::gateway::outgoing
