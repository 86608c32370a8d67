#include "gateway/hosts.hpp"

#include <fmt/chrono.h>

#include "gateway/errors.hpp"

namespace tenon::gateway {

void require_source(const Host& host, const std::string& name) {
  for (const ServerActivity& source : host.activity()) {
    if (source.name == name) return;
  }
  throw Error(Status::not_found, fmt::format("no server is named '{}'", quotable(name)), "See `tenon list`.")
      .at(Stage::config);
}

Hosts::Hosts(Options options, Events events) : options_(std::move(options)), events_(std::move(events)) {
  const std::shared_ptr<Host> host = of({});
  if (!options_.passthrough.empty()) require_source(*host, options_.passthrough);
}

std::shared_ptr<Host> Hosts::of(const std::string& profile) {
  if (auto host = find(profile)) return host;
  const MutexLock lock(loading_);
  if (auto host = find(profile)) return host;
  HostOptions options = options_.host;
  if (!profile.empty()) options.profile = profile;
  options.handlers.changed = [this, profile](const Change& change) { events_.changed(profile, change); };
  install(profile, std::make_shared<Host>(std::move(options)));
  return find(profile);
}

std::shared_ptr<const GatewaySettings> Hosts::settings() const {
  const MutexLock lock(mutex_);
  return settings_;
}

std::optional<Error> Hosts::failure() const {
  const MutexLock lock(mutex_);
  return failures_.empty() ? std::nullopt : std::optional(failures_.begin()->second);
}

void Hosts::refresh() {
  const MutexLock lock(loading_);
  for (const auto& [profile, host] : all()) {
    if (host->is_outdated()) reload(profile, *host);
  }
}

void Hosts::release_unused() {
  std::vector<std::shared_ptr<Host>> unused;
  {
    const MutexLock lock(mutex_);
    for (std::shared_ptr<Host>& host : replaced_) {
      if (host.use_count() == 1) unused.push_back(std::move(host));
    }
    std::erase(replaced_, nullptr);
  }
  unused.clear();
  for (const auto& [profile, host] : all()) host->tidy();
}

void Hosts::log(LogLevel level, std::string text) const {
  if (!options_.host.handlers.log) return;
  options_.host.handlers.log(
      {.time = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))), .level = level, .text = std::move(text)});
}

std::shared_ptr<Host> Hosts::find(const std::string& profile) const {
  const MutexLock lock(mutex_);
  const auto found = hosts_.find(profile);
  return found == hosts_.end() ? nullptr : found->second;
}

Hosts::ByProfile Hosts::all() const {
  const MutexLock lock(mutex_);
  return hosts_;
}

void Hosts::install(const std::string& profile, std::shared_ptr<Host> host) {
  auto settings = profile.empty() ? std::make_shared<const GatewaySettings>(host->gateway_settings()) : nullptr;
  const MutexLock lock(mutex_);
  if (settings) settings_ = std::move(settings);
  if (auto old = std::exchange(hosts_[profile], std::move(host))) replaced_.push_back(std::move(old));
  failures_.erase(profile);
}

void Hosts::reload(const std::string& profile, Host& outdated) {
  try {
    install(profile, outdated.reloaded());
  } catch (const Error& error) {
    log(LogLevel::error, "the last good config stays in use: " + message_with_hint(error));
    UniqueLock lock(mutex_);
    const bool is_news = failures_.insert_or_assign(profile, error).second;
    lock.unlock();
    if (is_news) events_.changed(profile, {.what = Change::What::tools});  // `tenon_status` appears
    return;
  }
  log(LogLevel::info, "reloaded the config");
  events_.reloaded(profile);
}

}  // namespace tenon::gateway
