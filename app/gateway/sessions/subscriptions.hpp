// Keeps the subscriptions at servers in step with those of clients.
#pragma once

#include "gateway/engine.hpp"

namespace tenon::gateway {

void subscribe(Engine& engine, const Request& request, NotificationQueue& queue, const std::string& uri);
void unsubscribe(Engine& engine, const std::shared_ptr<Client>& client, NotificationQueue& queue,
                 const std::string& uri);

/// Serves `subscriptions/listen`, and returns the result that ends it.
std::string serve_listen(Engine& engine, const Request& request, Channel& channel);

/// Sends what comes to `queue` over `channel`, until `stop`, a shutdown or the end of its client.
void send_queued(Engine& engine, const Client& client, NotificationQueue& queue, Channel& channel, Call stop);

/// Subscribes again after a reload, at the servers that it replaced.
void renew_subscriptions(Engine& engine, const Cancellation& stop);

}  // namespace tenon::gateway
