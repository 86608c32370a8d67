// Where a server's lists come from: its connection, memory or the disk.
#include "base/strings.hpp"
#include "host/servers/server.hpp"
#include "host/servers/tool_vetting.hpp"

namespace tenon {
namespace {

constexpr Millis usual_list_lifetime = std::chrono::minutes(10);

/// What one client's process lists may come from that client's roots or calls, and is then for nobody else.
bool is_fit_to_share(const ServerConnection& connection, const mcp::ListKind& kind) {
  const InstanceKey& instance_key = connection.instance().instance_key;
  const bool may_show_roots = instance_key.has_clients_roots && kind.capability == "resources";
  return instance_key.owner_id.empty() || (!connection.has_served() && !may_show_roots);
}

Change::What change_to(const mcp::ListKind& kind) {
  if (kind.capability == "tools") return Change::What::tools;
  return kind.capability == "prompts" ? Change::What::prompts : Change::What::resources;
}

}  // namespace

std::shared_ptr<const KnownList> Server::list(const mcp::ListKind& kind, const RequestContext& request_context) {
  const bool is_live = request_context.options().freshness == Freshness::live;
  if (!is_live) {
    const Lease lease(*this, request_context);
    if (auto known = recall(*lease.instance, kind, request_context)) return known;
  }
  return use(request_context, [&](ServerConnection& connection) {
    return list_on(connection, kind, is_live ? Millis::zero() : usual_list_lifetime, request_context.call());
  });
}

std::shared_ptr<const KnownList> Server::recall(Instance& instance, const mcp::ListKind& kind,
                                                const RequestContext& request_context) {
  const Freshness wanted = request_context.options().freshness;
  const auto will_do = [&](const std::shared_ptr<const KnownList>& list) {
    return list && (wanted != Freshness::cached || list->is_fresh(usual_list_lifetime));
  };
  const ListCache::Slot before = instance.lists.slot(kind);
  if (instance.is_running()) {
    if (will_do(before.known)) return before.known;
    if (wanted != Freshness::stored) return nullptr;
  }

  std::string scope;
  try {
    scope = cache_scope(trusted_server(request_context.call()), instance.instance_key);
  } catch (Error& failure) {
    Error error = pool_->explained(std::move(failure).before_it_ran(), Stage::connect);
    pool_->note_outcome(error);
    throw std::move(error);
  }
  const std::string key = scope + std::string(kind.method);
  if (will_do(before.known) && before.known->cache_key == key) return before.known;
  if (auto stored = KnownList::load(context_.cache, key); will_do(stored)) {
    instance.lists.keep(kind, stored, before);
    return stored;
  }
  if (wanted == Freshness::stored) return std::make_shared<KnownList>();

  // No server is started only to hear that it has no such list.
  if (kind.capability.empty() || kind.capability == "tools") return nullptr;
  const auto said = KnownList::load(context_.cache, scope + std::string(self_description.method));
  const bool lacks_it = will_do(said) && !said->listing.items.empty() &&
                        !json::View(said->listing.items.front())["capabilities"][kind.capability];
  return lacks_it ? std::make_shared<KnownList>() : nullptr;
}

std::shared_ptr<const KnownList> Server::list_on(ServerConnection& connection, const mcp::ListKind& kind,
                                                 Millis otherwise, Call call) {
  ListCache& lists = connection.instance().lists;
  const auto is_from_connection = [&](const ListCache::Slot& slot) {
    return slot.known && slot.known->connection == connection.serial();
  };
  const ListCache::Slot seen = lists.slot(kind);
  if (is_from_connection(seen) && seen.known->is_fresh(otherwise)) return seen.known;

  const auto turn = lists.fetching(kind).take(call);
  const ListCache::Slot before = lists.slot(kind);
  return is_from_connection(before) && before.known != seen.known ? before.known
                                                                  : fetch(connection, kind, before, call);
}

std::shared_ptr<const KnownList> Server::fetch(ServerConnection& connection, const mcp::ListKind& kind,
                                               const ListCache::Slot& before, Call call) {
  const bool is_description = kind.method == self_description.method;
  auto fetched = std::make_shared<const KnownList>(
      KnownList{is_description ? mcp::Listing{{std::string(connection.description().raw())}}
                               : connection.list(kind, entry_.timeouts, context_.config.limits, call),
                connection.cache_scope() + std::string(kind.method), connection.serial()});
  Instance& instance = connection.instance();
  if (!instance.lists.keep(kind, fetched, before)) return fetched;
  if (is_fit_to_share(connection, kind)) fetched->store(context_.cache);
  // A client may be working from what an earlier process listed.
  const bool is_news = before.known && before.known->connection != connection.serial() &&
                       before.known->listing.items != fetched->listing.items;
  if (is_news && !is_description) instance.report(change_to(kind));
  return fetched;
}

Server::Tools Server::vetted(Instance& instance, const std::shared_ptr<const KnownList>& tools) {
  if (Tools known = instance.lists.vetted(*tools, context_.generation)) return known;
  Tools fresh = vet_tools(tools->listing.items, entry_, pins_, context_, tools->connection != 0 ? &log() : nullptr);
  instance.lists.keep_vetted(tools, context_.generation, fresh);
  return fresh;
}

Server::Tools Server::tools(const RequestContext& request_context) {
  const Lease lease(*this, request_context);
  std::shared_ptr<const KnownList> listed;
  try {
    listed = list(mcp::tool_list, request_context);
    if (listed->cache_key.empty()) return never_listed();
    if (listed->connection != 0) pool_->note_outcome(std::nullopt);
    return vetted(*lease.instance, listed);
  } catch (Error& failure) {
    Error error = listed ? pool_->explained(std::move(failure), Stage::call) : std::move(failure);
    if (error.stage == Stage::call) pool_->note_outcome(error);
    throw std::move(error);
  }
}

const Server::Tools& Server::never_listed() {
  static const Tools none = std::make_shared<const catalog::ToolSet>(std::vector<Tool>(), nullptr);
  return none;
}

Server::Tools Server::tools_at_hand(const RequestContext& request_context) {
  const Freshness wanted = request_context.options().freshness;
  if (wanted != Freshness::stale && wanted != Freshness::stored) return nullptr;
  const Lease lease(*this, request_context);
  const std::shared_ptr<const KnownList> known = lease.instance->lists.slot(mcp::tool_list).known;
  return known ? lease.instance->lists.vetted(*known, context_.generation) : nullptr;
}

std::string Server::about(const RequestContext& request_context) {
  constexpr size_t most_of_its_instructions = 400;
  const RequestOptions stored{
      .attended = false, .freshness = Freshness::stored, .relay = request_context.options().relay};
  std::string text = entry_.description;
  try {
    const std::shared_ptr<const KnownList> known = list(self_description, RequestContext(stored));
    for (const std::string& item : known->listing.items) {
      const json::View said(item);
      text += ' ' + said["serverInfo"]["description"].text() + ' ' +
              excerpt(said["instructions"].text(), most_of_its_instructions);
    }
  } catch (const Error&) {
    // Listing its tools says what is wrong.
  }
  return text;
}

Server::Tools Server::known_tools_on(ServerConnection& connection, Call call) {
  std::shared_ptr<const KnownList> known = connection.instance().lists.slot(mcp::tool_list).known;
  if (!known || known->connection != connection.serial()) known = list_on(connection, mcp::tool_list, forever, call);
  return vetted(connection.instance(), known);
}

Server::Tools Server::known_tools(const RequestContext& request_context) {
  return use(request_context,
             [&](ServerConnection& connection) { return known_tools_on(connection, request_context.call()); });
}

Server::Tools Server::live_tools(const RequestContext& request_context) {
  return use(request_context, [&](ServerConnection& connection) {
    return vetted(connection.instance(), list_on(connection, mcp::tool_list, Millis::zero(), request_context.call()));
  });
}

}  // namespace tenon
