// What clients follow, kept in step with the subscriptions at servers.
#pragma once

#include "gateway/engine.hpp"

namespace tenon::gateway {

void subscribe(Engine& engine, const Request& request, NotificationQueue& queue, const std::string& uri);
void unsubscribe(Engine& engine, const std::shared_ptr<Client>& client, NotificationQueue& queue,
                 const std::string& uri);

/// Serves `subscriptions/listen`, and returns the result that ends it.
std::string serve_listen(Engine& engine, const Request& request, Channel& channel);

/// Passes on what comes to a feed until `stop`, a drain or the end of its client.
void send_queued(Engine& engine, const Client& client, NotificationQueue& queue, Channel& channel, Call stop);

/// After a reload, for the servers that it replaced.
void renew_subscriptions(Engine& engine, const Cancellation& stop);

}  // namespace tenon::gateway
