#pragma once

#include <tenon/services/http_server.h>

#include <memory>

#include "server/settings.hpp"

namespace tenon::http::server {

/// A Listener accepts connections on a port, and serves each on a Task of its own.
class Listener {
 public:
  Listener(Settings settings, const tenon_http_handler* handler);
  ~Listener();

  int port() const;

  /// Returns when every task has ended. Call it once, before destruction.
  void stop(Millis drain);

 private:
  class Loop;

  std::unique_ptr<Loop> loop_;
};

}  // namespace tenon::http::server
