#include "host/servers/server_connection.hpp"

#include <fmt/core.h>

#include "base/files.hpp"
#include "base/strings.hpp"
#include "bundles/skills.hpp"
#include "guard/uri_filter.hpp"
#include "host/servers/instance.hpp"
#include "mcp/client.hpp"
#include "os/path.hpp"

namespace tenon {

namespace {

void make_data_folder(const config::Server& bundled) {
  files::make_private_folders(files::is_within(os::to_path(bundled.cwd), bundled.package->data)
                                  ? os::to_path(bundled.cwd)
                                  : bundled.package->data);
}

uint64_t next_connection_serial() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

/// A root that the entry only implies gives way to those of the client or the application.
std::vector<std::filesystem::path> fixed_roots(const config::Server& entry, const config::ResolvedServer& resolved,
                                               const InstanceKey& instance_key, const Handlers& handlers) {
  const bool caller_has_roots = instance_key.is_relayed() ? instance_key.has_clients_roots : handlers.roots != nullptr;
  return entry.roots.empty() && caller_has_roots ? std::vector<std::filesystem::path>() : resolved.roots;
}

}  // namespace

ServerConnection::ServerConnection(Context& context, ServerLog& log, Instance& instance, const Setup& setup, Call call)
    : context_(context.shared_from_this()),
      entry_(setup.entry),
      log_(log),
      instance_(instance),
      serial_(next_connection_serial()),
      endpoint_(context, entry_, setup.trusted.resolved, log, call),
      input_(entry_.name.text(), context.options.handlers,
             fixed_roots(entry_, setup.trusted.resolved, instance.instance_key, context.options.handlers),
             instance.instance_key) {
  const std::string settings = setup.trusted.resolved.settings();
  if (entry_.offers_skills) {
    transport_ = "skills";
    source_ = std::make_unique<plugin::SkillSource>(entry_.package->root);
  } else if (open_kept(setup, call)) {
    is_kept_ = true;
  } else if (entry_.source.empty()) {
    if (entry_.package && !entry_.command.empty()) make_data_folder(entry_);
    open_mcp(setup, json::View(settings), call);
  } else {
    transport_ = entry_.source;
    source_ = context.loader.source(entry_.source, call)
                  .open(json::View(settings), endpoint_.view(), *this, context.config.limits.max_json_depth, call);
  }
  description_ = source_->describe(call);
  std::string scope = setup.cache_scope();
  const MutexLock lock(mutex_);
  cache_scope_ = std::move(scope);
}

ServerConnection::~ServerConnection() { source_.reset(); }

bool ServerConnection::open_kept(const Setup& setup, Call call) {
  const HostOptions& options = context_->options;
  if (!entry_.keep_alive || !options.keeper || !options.record || instance_.bypasses_keeper ||
      instance_.instance_key.is_relayed())
    return false;
  kept_ = {entry_.name.text(), setup.trusted.kept_identity, options.handlers.changed ? this : nullptr,
           [this](const LogEntry& entry) { log_.show(entry); }, [this] { mark_lost(); }};
  try {
    KeptConnection connection = options.keeper(kept_, call);
    source_ = std::move(connection.source);
    transport_ = std::move(connection.transport);
  } catch (const Error& error) {
    if (error.status != Status::auth_required) throw;
  }
  return source_ != nullptr;
}

void ServerConnection::open_mcp(const Setup& setup, json::View settings, Call call) {
  constexpr auto verdict_lifetime = std::chrono::hours(24);
  const config::ResolvedServer& resolved = setup.trusted.resolved;
  const std::string verdict_key = fmt::format("era of {} {} {} {}", context_->config.profile, setup.trusted.fingerprint,
                                              resolved.url, json::encode(resolved.args));
  const mcp::ConnectOptions connect_options{
      context_->transports_for(entry_, resolved.url),
      [&](const std::string& name) { return context_->loader.transport(name, call); }, settings, entry_.protocol,
      context_->cache.get(verdict_key).value_or("")};
  if (connect_options.transports.empty()) throw no_transport_for(entry_);

  auto client = std::make_unique<mcp::Client>(connect_options, endpoint_.view(), *this, context_->config.limits, call);
  const mcp::Session& session = client->session();
  if (session.probed_as_handshake) context_->cache.put(verdict_key, session.transport, verdict_lifetime);
  if (session.connection->is_stateless() && !connect_options.known_handshake_transport.empty())
    context_->cache.erase(verdict_key);
  session.connection->when_lost([this, on_loss = setup.on_loss](const Error& why) {
    on_loss(why);
    mark_lost();
  });
  if (context_->options.handlers.changed) client->follow_changes(call);
  const bool has_roots = !entry_.roots.empty() || instance_.instance_key.has_clients_roots;
  if (has_roots && !session.connection->is_stateless()) let_roots_settle(call);
  transport_ = session.transport;
  mcp_ = client.get();
  source_ = std::move(client);
}

// A handshake-era server fetches its roots in the background, and nothing says when it has applied them.
void ServerConnection::let_roots_settle(Call call) {
  // A client offers its roots to every server, and most never ask.
  const Millis time_to_ask(instance_.instance_key.has_clients_roots ? 100 : 500);
  constexpr Millis time_to_answer = std::chrono::seconds(2);
  constexpr Millis time_to_apply(150);
  try {
    wait_until(CallScope(call, time_to_ask), mutex_, roots_moved_on_,
               [&]() TENON_REQUIRES(mutex_) { return roots_ != Roots::unasked; });
    wait_until(CallScope(call, time_to_answer), mutex_, roots_moved_on_,
               [&]() TENON_REQUIRES(mutex_) { return roots_ == Roots::answered; });
  } catch (const Error&) {
    return call.check();  // it may ask only when it needs them
  }
  call.sleep(time_to_apply);
}

void ServerConnection::note_roots(Roots step) {
  const MutexLock lock(mutex_);
  roots_ = std::max(roots_, step);
  roots_moved_on_.notify_all();
}

std::string ServerConnection::ask(std::string_view method, json::View params, Call call) {
  const std::shared_ptr<Peer> owner = instance_.instance_key.owner.lock();
  if (method != "roots/list") return input_.answer(method, params, owner.get(), call);
  note_roots(Roots::asked);
  try {
    std::string answer = input_.answer(method, params, owner.get(), call);
    note_roots(Roots::answered);
    return answer;
  } catch (const Error&) {
    note_roots(Roots::answered);
    throw;
  }
}

std::string ServerConnection::cache_scope() const {
  const MutexLock lock(mutex_);
  return cache_scope_;
}

std::string ServerConnection::send(std::string_view method, json::View params, Peer& caller, Relay::Leave leave,
                                   Call call) {
  if (!method.ends_with("/list")) has_served_ = true;
  if (method == "tools/list") return source_->list_tools(params, call);
  if (mcp_) return mcp_->send(method, params, caller, leave, call);
  return method == "tools/call" ? source_->call_tool(params, caller, call)
                                : source_->request(method, params, caller, call);
}

mcp::Listing ServerConnection::list(const mcp::ListKind& kind, const config::Timeouts& timeouts, const Limits& limits,
                                    Call call) {
  const bool is_tools = kind.method == mcp::tool_list.method;
  if (!is_tools && !description()["capabilities"][kind.capability]) return {};
  const CallScope whole(call, timeouts.max_call);
  const auto fetch = [&](json::View params) {
    const CallScope page(whole.call(), timeouts.connection);
    try {
      return is_tools ? source_->list_tools(params, page) : source_->request(kind.method, params, *this, page);
    } catch (Error& error) {
      if (error.status == Status::timeout && page.expired()) {
        error.message = fmt::format("timed out: no answer to {} within {} (connection_timeout)", kind.method,
                                    in_seconds(timeouts.connection));
      }
      error.not_run = true;  // listing has no effect, so it can be done again on a new connection
      throw;
    }
  };
  return mcp::collect_pages(kind, fetch, limits, endpoint_.view());
}

void ServerConnection::take_log_message(json::View params, Peer* client) const {
  log_.write_server_message(params);
  if (!client) return;
  const std::string masked = log_.redactor().apply(std::string(params.raw()));
  if (json::is_valid(masked)) client->notify("notifications/message", json::View(masked));
}

void ServerConnection::notify(std::string_view method, json::View params) noexcept {
  const auto changed = [&](Change::What what) { instance_.changed(what, params["uri"].text(), cache_scope()); };
  const std::shared_ptr<Peer> owner = instance_.instance_key.owner.lock();
  if (method == "notifications/message") return take_log_message(params, owner.get());
  if (method == "notifications/tools/list_changed") return changed(Change::What::tools);
  if (method == "notifications/prompts/list_changed") return changed(Change::What::prompts);
  if (method == "notifications/resources/list_changed") return changed(Change::What::resources);
  if (method == "notifications/resources/updated" && guard::passes_uri_filter(entry_.resources, params["uri"].text()))
    return changed(Change::What::resource);
  if (owner && method == "notifications/elicitation/complete") owner->notify(method, params);
}

}  // namespace tenon
