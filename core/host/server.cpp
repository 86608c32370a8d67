#include "host/server.hpp"

#include <fmt/core.h>

#include <tenon/digest.hpp>

#include "catalog/names.hpp"
#include "host/caller.hpp"
#include "support/strings.hpp"

namespace tenon {
namespace {

/// Two projects, or two profiles, may each have a server of one name.
std::filesystem::path state_file_of(const config::Server& entry, const Context& context, std::string_view folder,
                                    std::string_view extension) {
  const std::string name = entry.name.text();
  return context.environment.state_directory() / folder /
         fmt::format(
             "{}-{}.{}", identifier_from(name).substr(0, 40),
             sha256(json::encode(std::array{name, entry.origin->file.string(), context.config.profile})).substr(0, 8),
             extension);
}

/// Whether the server or the way to it is at fault, and not the config or a person.
bool is_servers_fault(const Error& error) {
  return error.stage != Stage::config && error.stage != Stage::trust && error.status != Status::cancelled &&
         error.status != Status::auth_required;
}

}  // namespace

Server::Server(Context& context, const config::Server& entry)
    : context_(context),
      entry_(entry),
      name_(entry.name.text()),
      wire_prefix_(catalog::wire_prefix(entry.name, context.config.limits.max_wire_name_length)),
      log_(name_, state_file_of(entry, context, "logs", "jsonl"), context.options),
      pins_(name_, state_file_of(entry, context, "pins", "json"), entry.tools.hold_changes, context.options.record) {}

bool Server::may_own(std::string_view wire_name) const {
  return wire_name.starts_with(wire_prefix_) ||
         (entry_.enabled && catalog::is_exact_name(wire_name, context_.exact_tool_prefix(entry_),
                                                   context_.config.limits.max_wire_name_length));
}

guard::Evidence Server::evidence() const {
  return context_.examiner.examine(entry_, config::ResolvedServer(entry_, context_.environment));
}

std::shared_ptr<Link> Server::connect(const Errand& errand) {
  std::unique_lock lock(mutex_);
  if (link_ && !link_->is_lost()) return link_;
  const uint64_t failed_before = failed_connects_;
  lock.unlock();

  const auto turn = connecting_.take(errand.call());
  lock.lock();
  if (link_ && !link_->is_lost()) return link_;
  if (failed_connects_ != failed_before) throw Error(*last_failure_);  // the attempt that we waited for
  if (const Millis wait = back_off_.wait(Clock::now()); wait > Millis::zero()) {
    Error error = *last_failure_;
    error.message =
        fmt::format("it keeps failing, so the next attempt is in {}. Last time: {}", in_seconds(wait), error.message);
    throw std::move(error).before_it_ran();
  }
  std::shared_ptr<Link> link = std::move(link_);
  const uint64_t stops_before = stops_;
  lock.unlock();
  link.reset();

  try {
    link = open_link(errand);
  } catch (Error& failure) {
    const Error error = explained(std::move(failure).before_it_ran(), Stage::connect);
    if (!is_servers_fault(error)) throw Error(error);
    log_.write(LogLevel::error, error.message.substr(0, error.message.find('\n')));
    note_failure(error);
    lock.lock();
    ++failed_connects_;
    throw Error(error);
  }
  lock.lock();
  back_off_.connected(Clock::now());
  if (stops_ == stops_before) link_ = link;  // else its trust may have been withdrawn meanwhile
  return link;
}

Server::Cleared Server::clear(const Errand& errand) {
  if (!entry_.enabled) {
    throw Error(Status::invalid, "the server is disabled",
                context_.options.servers_enabled ? "See `enabled` in " + entry_.origin->file.string() + '.'
                                                 : "Leave out --no-mcp.")
        .at(Stage::config);
  }

  std::optional<config::ResolvedServer> resolved;
  std::string fingerprint;
  const auto examine = [&] {
    conceal_secrets(resolved.emplace(entry_, context_.environment));
    if (resolved->problem) throw Error(*resolved->problem);
    guard::Evidence evidence = context_.examiner.examine(entry_, *resolved);
    fingerprint = evidence.fingerprint();
    return evidence;
  };
  context_.gate.require(examine, errand.call());

  return {std::move(*resolved), std::move(fingerprint)};
}

std::shared_ptr<Link> Server::open_link(const Errand& errand) {
  log_.forget_stderr();
  const Cleared cleared = clear(errand);
  const auto on_loss = [this](const Error& why) {
    log_.write(LogLevel::error, "connection lost: " + why.message);
    note_failure(explained(why, Stage::call));
  };
  const CallScope opening(errand.call(), entry_.timeouts.connection);
  try {
    auto link = std::make_shared<Link>(
        context_, log_, Link::Opening{entry_, cleared.resolved, cleared.fingerprint, pins_, on_loss}, opening);
    log_.write(LogLevel::info,
               fmt::format("connected over {} {}", link->transport(), link->description()["protocolVersion"].text()));
    renew_subscriptions(*link, opening);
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
  return use(errand, [&](Link& link) {
    Caller caller(errand, entry_.timeouts, link);
    return caller.timed([&](Call call) { return link.source().request(method, params, caller, call); });
  });
}

void Server::follow(const std::string& uri, bool wanted, const Errand& errand) {
  if (!wanted) {
    const std::lock_guard lock(mutex_);
    if (followed_.erase(uri) == 0) return;
  }
  request(wanted ? "resources/subscribe" : "resources/unsubscribe", json::Object().add("uri", uri).view(), errand);
  const std::lock_guard lock(mutex_);
  if (wanted) followed_.insert(uri);
}

void Server::renew_subscriptions(Link& link, Call call) {
  std::unique_lock lock(mutex_);
  const std::set<std::string> followed = followed_;
  lock.unlock();
  for (const std::string& uri : followed) {
    try {
      link.source().request("resources/subscribe", json::Object().add("uri", uri).view(), link, call);
    } catch (const Error& error) {
      log_.write(LogLevel::warning, fmt::format("could not renew the subscription to {}: {}", uri, error.message));
    }
  }
}

void Server::change_sign_in(const Errand& errand, const std::function<void(AuthProvider&, Call)>& change) {
  try {
    const Cleared cleared = clear(errand);
    const CallScope scope(errand.call(), entry_.timeouts.connection);
    ServerEndpoint endpoint(context_, entry_, cleared.resolved, log_, scope);
    change(endpoint.auth(scope), scope);
  } catch (Error& error) {
    throw explained(std::move(error), Stage::sign_in);
  }
  stop();  // its session belongs to the former identity
}

bool Server::accept(const ToolChange& change) {
  if (!pins_.accept(change)) return false;
  context_.audit.write("tool-change",
                       json::Object().add("source", name_).add("tool", change.tool).add("decision", "accepted").view());
  if (const std::shared_ptr<Link> link = present_link()) link->forget_tools();
  return true;
}

std::shared_ptr<Link> Server::present_link() {
  const std::lock_guard lock(mutex_);
  return link_;
}

void Server::announce(std::string_view method) {
  const std::shared_ptr<Link> link = present_link();
  try {
    if (link) link->source().request(method, {}, *link, CallScope(entry_.timeouts.connection));
  } catch (const Error& error) {
    log_.write(LogLevel::debug, fmt::format("could not send {}: {}", method, error.message));
  }
}

void Server::conceal_secrets(const config::ResolvedServer& resolved) {
  guard::Redactor& redactor = log_.redactor();
  // Any variable may hold a secret. Its name in its place loses nothing, and paths are left alone.
  constexpr size_t shortest_unnamed_secret = 12;
  for (const auto& use : resolved.variables) {
    const bool may_be_secret = use.value.size() >= shortest_unnamed_secret && !use.value.starts_with('/');
    if (use.source != config::Variables::Use::Source::unset && (guard::names_a_secret(use.name) || may_be_secret)) {
      redactor.add(use.value, "${" + use.name + '}');
    }
  }
  const auto add_all = [&](const std::vector<std::string_view>& secrets) {
    for (const std::string_view secret : secrets) redactor.add(secret);
  };
  for (const auto& [name, value] : resolved.env) add_all(guard::secrets_in(name, value));
  for (size_t index = 0; index < resolved.args.size(); ++index)
    add_all(guard::secrets_in_argument(resolved.args, index));
  for (const auto& [name, value] : resolved.headers) add_all(guard::secrets_in(name, value));
  for (const std::string* text : {&resolved.url, &resolved.auth_settings, &resolved.extra})
    add_all(guard::secrets_in("", *text));
}

void Server::note_failure(const Error& error) {
  const std::lock_guard lock(mutex_);
  back_off_.failed(Clock::now());
  last_failure_ = error;
}

void Server::note_success() {
  const std::lock_guard lock(mutex_);
  back_off_.worked();
}

Error Server::explained(Error error, Stage stage) {
  error.server = name_;
  if (error.status == Status::untrusted) return error;  // a screen does its own masking, and hides nothing else
  for (std::string* text : {&error.message, &error.hint, &error.detail})
    *text = log_.redactor().apply(std::move(*text));

  const bool broke_down =
      error.status == Status::unavailable || error.status == Status::timeout || error.status == Status::protocol;
  if (const auto tail = log_.stderr_tail(); broke_down && !tail.empty()) {
    error.message += "\nIts last lines on stderr:\n  " + joined(tail, "\n  ");
  }
  error = std::move(error).at(stage);
  if (broke_down && error.hint.empty()) {
    const bool may_have_run = error.stage == Stage::call && !error.not_run;
    error.hint = fmt::format("{}See `tenon logs {}`.",
                             may_have_run ? "The request may have run, so it was not repeated. " : "", name_);
  }
  return error;
}

void Server::stop() {
  std::unique_lock lock(mutex_);
  ++stops_;
  const std::shared_ptr<Link> link = std::move(link_);
  lock.unlock();
}

bool Server::is_running() {
  const std::lock_guard lock(mutex_);
  return link_ != nullptr;
}

}  // namespace tenon
