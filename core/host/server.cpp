#include "host/server.hpp"

#include <fmt/core.h>

#include <tenon/digest.hpp>

#include "catalog/names.hpp"
#include "host/caller.hpp"
#include "os/path.hpp"
#include "support/strings.hpp"

namespace tenon {
namespace {

/// Two projects, or two profiles, may each have a server of one name.
std::filesystem::path state_file_of(const config::Server& entry, const Context& context, std::string_view folder,
                                    std::string_view extension) {
  const std::string name = entry.name.text();
  return context.environment.state_directory() / os::to_path(folder) /
         os::to_path(
             fmt::format("{}-{}.{}", identifier_from(name).substr(0, 40),
                         sha256(json::encode(std::array{name, os::to_utf8(entry.origin->file), context.config.profile}))
                             .substr(0, 8),
                         extension));
}

}  // namespace

Server::Server(Context& context, const config::Server& entry)
    : context_(context),
      entry_(entry),
      name_(entry.name.text()),
      wire_prefix_(catalog::wire_prefix(entry.name, context.config.limits.max_wire_name_length)),
      pins_(name_, state_file_of(entry, context, "pins", "json"), entry.tools.hold_changes, context.options.record),
      pool_(std::make_shared<InstancePool>(context.shared_from_this(), name_,
                                           state_file_of(entry, context, "logs", "jsonl"))) {}

void Server::inherit(const Server& earlier) {
  const std::string identity = earlier.pool_->identity();
  try {
    if (!identity.empty() && identity == connection_identity(clearance(CallScope()))) pool_ = earlier.pool_;
  } catch (const Error&) {
    // It may no longer run. The next request says why.
  }
}

bool Server::may_own(std::string_view wire_name) const {
  return wire_name.starts_with(wire_prefix_) ||
         (entry_.enabled && catalog::is_exact_name(wire_name, context_.exact_tool_prefix(entry_),
                                                   context_.config.limits.max_wire_name_length));
}

guard::Evidence Server::evidence() const {
  return context_.examiner.examine(entry_, config::ResolvedServer(entry_, context_.environment));
}

ServerActivity Server::activity() const {
  const auto instances = pool_->all();
  const auto running =
      std::count_if(instances.begin(), instances.end(), [](const auto& one) { return one->is_running(); });
  return {name_,
          entry_.enabled,
          static_cast<size_t>(running),
          pool_->failure(),
          !entry_.always_list.empty(),
          entry_.description};
}

Clearance Server::clearance(Call call) { return clear(context_, entry_, log().redactor(), call); }

// A renewed token leaves a connection as it is, but signing in or out does not.
std::string Server::connection_identity(const Clearance& cleared) const {
  return fmt::format("{} {} {}", cleared.identity, entry_.per_client, context_.sign_ins.watched_id_at(cleared.sign_in));
}

std::string Server::cache_scope(const Clearance& cleared, const Seat& seat) const {
  const std::string sign_in = context_.sign_ins.watched_id_at(cleared.sign_in);
  return fmt::format("list {} {} {} ", cleared.identity, sha256(sign_in), seat.capabilities);
}

std::shared_ptr<Link> Server::connect(Instance& instance, Call call) {
  if (std::shared_ptr<Link> link = instance.live_link()) return link;
  InstancePool::Reservation room;
  return instance.connect(call, [&] {
    try {
      room = pool_->reserve(context_.config.limits.max_instances, instance.seat);
      std::shared_ptr<Link> link = open_link(instance, call);
      pool_->note_outcome(std::nullopt);
      return link;
    } catch (Error& failure) {
      Error error = pool_->explained(std::move(failure).before_it_ran(), Stage::connect);
      if (is_servers_fault(error)) log().write(LogLevel::error, error.message.substr(0, error.message.find('\n')));
      if (room) pool_->note_outcome(error);  // a server that runs too often works
      throw std::move(error);
    }
  });
}

std::shared_ptr<Link> Server::open_link(Instance& instance, Call call) {
  log().forget_stderr();
  const Clearance cleared = clearance(call);
  pool_->note_identity(connection_identity(cleared));
  const auto on_loss = [&pool = *pool_, &instance](const Error& why) {
    pool.log().write(LogLevel::error, "connection lost: " + why.message);
    instance.note_failure(pool.explained(why, Stage::call));
  };
  const auto scope = [&] { return cache_scope(cleared, instance.seat); };
  const CallScope opening(call, entry_.timeouts.connection);
  try {
    auto link =
        std::make_shared<Link>(context_, log(), instance, Link::Opening{entry_, cleared, scope, on_loss}, opening);
    if (!link->is_kept())
      log().write(LogLevel::info, fmt::format("connected over {} {}", link->transport(),
                                              link->description()["protocolVersion"].text()));
    pool_->note_identity(connection_identity(cleared));  // it may have signed in
    instance.lists.forget_outside(link->cache_scope());
    list_on(*link, self_description, forever, opening);
    send_for_each(*link, "resources/subscribe", instance.followers.uris(), opening);
    return link;
  } catch (Error& error) {
    if (error.status == Status::timeout && opening.expired()) {
      error.message = fmt::format("timed out: the server did not answer within {} (connection_timeout)",
                                  in_seconds(entry_.timeouts.connection));
      error.hint = "Check that it is an MCP server. If it is slow to start, raise its connection_timeout.";
    }
    throw;
  }
}

std::string Server::request(std::string_view method, json::View params, const Errand& errand) {
  return use(errand, [&](Link& link) { return Caller(errand, entry_, link).send(method, params); });
}

void Server::follow(const std::string& uri, bool wanted, const Errand& errand) {
  const Lease lease(*this, errand);
  Instance& instance = *lease.instance;
  const std::shared_ptr<Peer> client = errand.relay() ? errand.relay()->client : nullptr;
  const auto turn = instance.following.take(errand.call());
  if (!wanted && (!instance.followers.remove(uri, client) || !instance.is_running())) return;
  request(wanted ? "resources/subscribe" : "resources/unsubscribe", json::Object().add("uri", uri).view(), errand);
  if (wanted) instance.followers.add(uri, client);
}

void Server::send_for_each(Link& link, std::string_view method, const std::vector<std::string>& uris, Call call) {
  for (const std::string& uri : uris) {
    try {
      link.source().request(method, json::Object().add("uri", uri).view(), link, call);
    } catch (const Error& error) {
      log().write(LogLevel::warning, fmt::format("{} failed for {}: {}", method, uri, error.message));
    }
  }
}

void Server::tidy() {
  for (const auto& instance : pool_->all()) {
    if (instance->followers.uris().empty()) continue;
    try {
      const CallScope scope(entry_.timeouts.connection);
      const auto turn = instance->following.take(scope);
      const std::vector<std::string> unwanted = instance->followers.remove_gone();
      if (const auto link = instance->live_link()) send_for_each(*link, "resources/unsubscribe", unwanted, scope);
      if (!instance->followers.uris().empty()) connect(*instance, scope);
    } catch (const Error&) {
      // It is logged, and the back-off spaces out the next attempts.
    }
  }
  pool_->drop_idle(entry_.timeouts.idle);
}

void Server::change_sign_in(const Errand& errand, const std::function<void(ServerEndpoint&, Call)>& change) {
  try {
    const Clearance cleared = clearance(errand.call());
    const CallScope scope(errand.call(), entry_.timeouts.connection);
    ServerEndpoint endpoint(context_, entry_, cleared.resolved, log(), scope);
    change(endpoint, scope);
  } catch (Error& error) {
    throw pool_->explained(std::move(error), Stage::sign_in);
  }
  pool_->note_outcome(std::nullopt);
  stop();  // its session belongs to the former identity
}

bool Server::accept(const ToolChange& change) {
  if (!pins_.accept(change)) return false;
  context_.audit.write("tool-change",
                       json::Object().add("source", name_).add("tool", change.tool).add("decision", "accepted").view());
  for (const auto& instance : pool_->all()) {
    instance->lists.forget(catalog::tool_list);
    instance->report(Change::What::tools);
  }
  return true;
}

void Server::announce_new_roots(const Errand& errand) {
  const Lease lease(*this, errand);
  const std::shared_ptr<Link> link = lease.instance->live_link();
  if (!link || (errand.relay() && !lease.instance->seat.has_clients_roots)) return;
  try {
    link->source().request("notifications/roots/list_changed", {}, *link, CallScope(entry_.timeouts.connection));
  } catch (const Error& error) {
    log().write(LogLevel::debug, "could not announce new roots: " + error.message);
  }
}

void Server::stop() {
  for (const auto& instance : pool_->all()) {
    instance->stop();
    instance->lists.forget(catalog::tool_list);
  }
}

}  // namespace tenon
