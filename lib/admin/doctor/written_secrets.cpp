#include "admin/doctor/checks.hpp"
#include "base/secrets.hpp"
#include "config/source.hpp"

namespace tenon::doctor {
namespace {

/// `${TOKEN:-}` counts as written out where masking is concerned, but gives nothing away.
bool has_any_value(const std::vector<std::string_view>& secrets) {
  return std::any_of(secrets.begin(), secrets.end(), [](std::string_view secret) { return !secret.ends_with(":-}"); });
}

template <class Settings>
bool has_secret_among(const Settings& settings) {
  return std::any_of(settings.begin(), settings.end(),
                     [](const auto& setting) { return has_any_value(secrets_in(setting.first, setting.second)); });
}

bool has_written_secret(const config::Server& entry) {
  if (has_secret_among(entry.env) || has_secret_among(entry.headers)) return true;
  if (has_any_value(secrets_in("", entry.auth.settings))) return true;
  if (entry.package) return false;  // the rest is the plugin's, and not in the user's file
  for (size_t index = 0; index < entry.args.size(); ++index) {
    if (has_any_value(secrets_in_argument(entry.args, index))) return true;
  }
  Pairs others{{"", entry.url}};
  for (const config::ExtraSetting& setting : entry.extra) others.emplace_back(setting.name, setting.value);
  return has_secret_among(others);
}

bool dotenv_has_secret(const Environment& environment, const std::filesystem::path& file) {
  try {
    const std::optional<config::Source> source = config::read_source(environment, file, config::Accept::regular_file);
    return source && has_secret_among(config::parse_dotenv(*source));
  } catch (const Error&) {
    return false;  // a server that reads it reports that
  }
}

}  // namespace

std::set<std::filesystem::path> files_with_secrets(const Context& context) {
  const config::Config& config = context.config;
  std::set<std::filesystem::path> found;
  for (const config::Server& entry : context.entries.servers) {
    if (has_written_secret(entry)) found.insert(entry.home().file);
  }
  for (const auto& [name, plugin] : config.plugins) {
    if (plugin.origin && has_any_value(secrets_in("", plugin.settings))) found.insert(plugin.origin->file);
  }
  if (config.gateway.origin && has_any_value(secrets_in("state_key", config.gateway.written.state_key)))
    found.insert(config.gateway.origin->file);
  for (const std::filesystem::path& file : config.files) {
    const std::filesystem::path dotenv = file.parent_path() / ".env";
    if (dotenv_has_secret(context.environment, dotenv)) found.insert(dotenv);
  }
  return found;
}

}  // namespace tenon::doctor
