#pragma once

#include <tenon/host.hpp>

#include "host/server_set.hpp"

namespace tenon {

struct Host::State {
  explicit State(HostOptions options) : context(std::move(options)), servers(context) {}

  Context context;
  ServerSet servers;
};

}  // namespace tenon
