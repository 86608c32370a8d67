// A Host that stays up: reading the config again, and stopping what is idle.
#include "base/parallel.hpp"
#include "host/api/state.hpp"

namespace tenon {
namespace {

std::vector<std::filesystem::path> deciding_files(const Context& context, const ServerSet& servers) {
  const std::filesystem::path state = context.environment.state_directory();
  std::vector<std::filesystem::path> paths{state / "trust.json", state / "vault" / "secrets",
                                           context.plugins.users_folder()};
  paths.insert(paths.end(), context.config.sought.begin(), context.config.sought.end());
  for (const std::filesystem::path& file : context.config.files) paths.push_back(file.parent_path() / ".env");
  for (const Server* server : servers.all()) {
    if (server->entry().tools.hold_changes) paths.push_back(server->pins().file());
  }
  return paths;
}

}  // namespace

Host::State::State(HostOptions options, State* earlier)
    : shared_context(std::make_shared<Context>(std::move(options), earlier ? &earlier->context : nullptr)),
      context(*shared_context),
      built_ins(earlier ? earlier->built_ins : std::make_shared<BuiltIns>()),
      servers(context),
      watch(deciding_files(context, servers), earlier ? &earlier->watch : nullptr),
      sign_in_folder({context.environment.state_directory() / "vault" / "sign-ins"},
                     earlier ? &earlier->sign_in_folder : nullptr) {
  if (earlier) {
    servers.inherit(earlier->servers);
    return;
  }
  const auto read_more = [store = context.overflows, profile = context.config.profile](const BuiltInCall& call) {
    return guard::read_more(*store, call.arguments, OutputFilter::owner_of(profile, call.caller));
  };
  built_ins->add(guard::read_more_definition, read_more, /*is_for_models_only=*/true);
}

bool Host::is_outdated() {
  // A renewed token changes the folder too, but nothing that runs.
  const bool has_other_sign_in = state_->sign_in_folder.has_changed() && state_->context.sign_ins.has_changed();
  return state_->watch.has_changed() || has_other_sign_in;
}

std::unique_ptr<Host> Host::reloaded() {
  return std::unique_ptr<Host>(new Host(std::make_unique<State>(state_->context.options, state_.get())));
}

void Host::tidy() {
  std::vector<Server*> busy;
  for (Server* server : state_->servers.enabled()) {
    const ServerActivity now = server->activity();
    if (now.connections > 0 || now.failure) {
      busy.push_back(server);
    } else {
      server->tidy();
    }
  }
  in_parallel(busy.size(), [&](size_t index) { busy[index]->tidy(); });
}

std::vector<ServerActivity> Host::activity() const { return state_->servers.activity(); }

std::shared_ptr<const void> Host::service(const std::string& id) {
  return {state_->shared_context, state_->context.loader.service(id, CallScope())};
}

}  // namespace tenon
