#include "host/link.hpp"

#include <fmt/core.h>

#include "host/tool_vetting.hpp"
#include "mcp/client.hpp"
#include "plugin/skills.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace tenon {

namespace {

void make_data_folder(const config::Server& bundled) {
  files::make_private_folders(files::is_within(bundled.cwd, bundled.package->data) ? std::filesystem::path(bundled.cwd)
                                                                                   : bundled.package->data);
}

}  // namespace

Link::Link(Context& context, ServerLog& log, const Opening& opening, Call call)
    : context_(context),
      entry_(opening.entry),
      pins_(opening.pins),
      log_(log),
      endpoint_(context, entry_, opening.resolved, log, call),
      input_(entry_.name.text(), context.options.handlers, opening.resolved.roots) {
  const std::string settings = opening.resolved.settings();
  if (entry_.offers_skills) {
    transport_ = "skills";
    source_ = std::make_unique<plugin::SkillSource>(entry_.package->root);
  } else if (entry_.source.empty()) {
    if (entry_.package && !entry_.command.empty()) make_data_folder(entry_);
    open_mcp(opening, json::View(settings), call);
  } else {
    transport_ = entry_.source;
    source_ = context.loader.source(entry_.source, call)
                  .open(json::View(settings), endpoint(), *this, context.config.limits.max_json_depth, call);
  }
  description_ = source_->describe(call);
}

Link::~Link() { source_.reset(); }

void Link::open_mcp(const Opening& opening, json::View settings, Call call) {
  constexpr auto verdict_lifetime = std::chrono::hours(24);
  const config::ResolvedServer& resolved = opening.resolved;
  const std::string verdict_key = fmt::format("era of {} {} {} {}", context_.config.profile, opening.fingerprint,
                                              resolved.url, json::encode(resolved.args));
  const mcp::Dialing dialing{context_.transports_for(entry_, resolved.url),
                             [&](const std::string& name) { return context_.loader.transport(name, call); }, settings,
                             entry_.protocol, context_.cache.get(verdict_key).value_or("")};
  if (dialing.transports.empty()) {
    throw Error(
        Status::invalid,
        entry_.command.empty() ? "no installed transport handles this kind of URL"
                               : "no installed transport starts commands",
        "A `url` starts with https:// or http://. For another kind, name its `transport`; see `tenon plugins list`.")
        .at(Stage::config);
  }

  auto client = std::make_unique<mcp::Client>(dialing, endpoint(), *this, context_.config.limits, call);
  const mcp::Session& session = client->session();
  if (session.probed_as_handshake) context_.cache.put(verdict_key, session.transport, verdict_lifetime);
  if (session.connection->is_stateless() && !dialing.known_handshake_transport.empty())
    context_.cache.erase(verdict_key);
  session.connection->when_lost([this, on_loss = opening.on_loss](const Error& why) {
    on_loss(why);
    mark_lost();
  });
  if (context_.options.handlers.changed) client->follow_changes(call);
  if (!session.connection->is_stateless() && !resolved.roots.empty()) let_roots_settle(call);
  transport_ = session.transport;
  source_ = std::move(client);
}

// A handshake-era server fetches its roots in the background, and nothing says when it has applied them.
void Link::let_roots_settle(Call call) {
  constexpr Millis time_to_ask(500);
  constexpr Millis time_to_apply(150);
  const CallScope patience(call, time_to_ask);
  try {
    patience.call().wait(mutex_, roots_asked_, [&] { return asked_for_roots_; });
  } catch (const Error&) {
    return call.check();  // it may ask only when it needs them
  }
  call.sleep(time_to_apply);
}

std::string Link::ask(std::string_view method, json::View params, Call call) {
  std::string answer = input_.answer(method, params, call);
  if (method == "roots/list") {
    const std::lock_guard lock(mutex_);
    asked_for_roots_ = true;
    roots_asked_.notify_all();
  }
  return answer;
}

catalog::Listing Link::list(const catalog::ListKind& kind, Call call) {
  const bool is_tools = kind.method == catalog::tool_list.method;
  if (!is_tools && !description()["capabilities"][kind.capability]) return {};
  const CallScope whole(call, entry_.timeouts.max_call);
  const auto fetch = [&](json::View params) {
    const CallScope page(whole.call(), entry_.timeouts.connection);
    try {
      return is_tools ? source_->list_tools(params, page) : source_->request(kind.method, params, *this, page);
    } catch (Error& error) {
      if (error.status == Status::timeout && page.expired()) {
        error.message = fmt::format("timed out: no answer to {} within {} (connection_timeout)", kind.method,
                                    in_seconds(entry_.timeouts.connection));
      }
      error.not_run = true;  // listing has no effect, so it can be done again on a new connection
      throw;
    }
  };
  return catalog::collect_pages(kind, fetch, context_.config.limits, endpoint());
}

std::shared_ptr<const catalog::ToolSet> Link::tools(Freshness freshness, Call call) {
  std::unique_lock lock(mutex_);
  auto seen = tools_;
  if (seen && (freshness == Freshness::known || !seen->is_stale())) return seen;
  lock.unlock();

  const auto turn = listing_.take(call);
  lock.lock();
  if (tools_ && tools_ != seen) return tools_;
  const uint64_t changes = tool_changes_;
  lock.unlock();

  auto fetched = vet_tools(list(catalog::tool_list, call), entry_, pins_, context_, endpoint());
  lock.lock();
  // A change announced meanwhile may or may not be in it.
  if (changes == tool_changes_) tools_ = fetched;
  return fetched;
}

void Link::notify(std::string_view method, json::View params) noexcept {
  if (method == "notifications/message") return log_.write_server_message(params);
  if (method == "notifications/prompts/list_changed") return report(Change::What::prompts);
  if (method == "notifications/resources/list_changed") return report(Change::What::resources);
  if (method == "notifications/resources/updated") return report(Change::What::resource, params["uri"].text());
  if (method == "notifications/tools/list_changed") forget_tools();
}

void Link::forget_tools() {
  {
    const std::lock_guard lock(mutex_);
    tools_.reset();
    ++tool_changes_;
  }
  report(Change::What::tools);
}

void Link::report(Change::What what, std::string uri) const {
  const auto& changed = context_.options.handlers.changed;
  if (changed) changed({entry_.name.text(), what, std::move(uri)});
}

}  // namespace tenon
