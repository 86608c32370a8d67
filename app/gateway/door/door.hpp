// The gateway on HTTP: listens, and decides who may come in.
#pragma once

#include <tenon/mutex.hpp>

#include "gateway/door/guest_list.hpp"
#include "gateway/door/routes.hpp"
#include "gateway/door/site.hpp"

namespace tenon::gateway {

struct DoorOptions {
  std::string address;  ///< `[HOST:]PORT`
  bool needs_token = true;
  std::string passthrough;  ///< As in the gateway's options.
  std::function<void(std::string_view)> warn;
  /// Gets what is for no route of the door's, with the origin that was asked for. Only Host has been checked.
  std::function<void(const HttpExchange&, const Url&)> other_paths;
};

/// Throws if a gateway without tokens could be reached from another machine.
void require_private(const Url& address, const GatewaySettings& settings);

class Door {
 public:
  /// Serves from here on.
  Door(Gateway& gateway, DoorOptions options);

  /// Of the MCP endpoint, with the port that was given out.
  Url url() const;

  /// Follows the config and the tokens until `stop` is cancelled, and then drains.
  void attend(Call stop);

 private:
  void listen(const GatewaySettings& settings);
  void handle(const HttpExchange& exchange);
  void dispatch(const HttpExchange& exchange, const Route* route, const Site& known);
  void admit(const HttpExchange& exchange, const Route& route, const Site& known);
  void follow_changes();
  void drain();
  std::shared_ptr<const Site> site();

  const DoorOptions options_;
  Hall hall_;
  Url address_;
  std::optional<GuestList> guests_;
  Mutex site_mutex_;
  std::shared_ptr<const Site> site_ TENON_GUARDED_BY(site_mutex_);
  std::string last_warning_;
  std::shared_ptr<const void> service_;
  std::optional<HttpListener> listener_;  ///< Last, so that it stops first.
};

}  // namespace tenon::gateway
