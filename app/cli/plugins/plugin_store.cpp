#include "cli/plugins/plugin_store.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "os/files.hpp"
#include "os/path.hpp"

namespace tenon::cli {
namespace {

namespace fs = std::filesystem;

constexpr int origin_format = 1;

/// So that a message names the files where their author can mend them.
std::string with_folder_renamed(std::string text, const std::string& folder, const std::string& shown) {
  for (size_t at = text.find(folder); at != std::string::npos; at = text.find(folder, at + shown.size())) {
    text.replace(at, folder.size(), shown);
  }
  return text;
}

size_t drop_any_grants(Host& host, const std::string& name) {
  try {
    return host.untrust(name);
  } catch (const Error& error) {
    if (error.status != Status::not_found) throw;
    return 0;
  }
}

}  // namespace

PluginStore::PluginStore(Host& host, Call call) : host_(host), call_(call) {
  fs::remove_all(staging_);  // of a process that was killed
  files::make_private_folders(staging_);
  staged_ = fs::canonical(staging_) / staged_.filename();
}

PluginStore::~PluginStore() {
  std::error_code left_for_next_time;
  fs::remove_all(staging_, left_for_next_time);
}

PluginStore::Change PluginStore::install(const PluginOrigin& origin) {
  const std::string name = stage(origin).name;
  const fs::path place = root_ / os::to_path(name);
  if (find(name) || fs::exists(fs::symlink_status(place))) {
    throw Error(Status::invalid, fmt::format("the plugin '{}' is already installed", name),
                fmt::format("run `tenon plugins update {0}`, or first `tenon plugins remove {0}`", name));
  }
  for (const PluginEntry& other : host_.plugins()) {
    if (other.name != name || !fs::exists(os::to_path(other.directory))) continue;
    throw Error(Status::invalid, fmt::format("a plugin named '{}' is already at {}", name, other.directory),
                "give one of them another name in its plugin.json");
  }
  files::replace(origin_file(place), json::Object()
                                         .add("version", origin_format)
                                         .add("kind", origin.is_git ? "git" : "folder")
                                         .add("location", origin.location)
                                         .raw());
  files::move(staged_, place);
  return {host_.inspect_plugin(place), origin.location};
}

PluginStore::Change PluginStore::update(const std::string& name) {
  const fs::path place = place_of(name);
  const PluginOrigin origin = recorded_origin(place);
  if (const std::string now = stage(origin).name; now != name) {
    throw Error(Status::invalid, fmt::format("{} now holds the plugin '{}', not '{}'", origin.location, now, name),
                "install it as a new plugin");
  }
  if (const std::error_code failure = os::exchange_folders(staged_, place)) {
    throw Error(Status::internal, "cannot swap the new copy with " + os::to_utf8(place) + ": " + failure.message(),
                "remove the plugin and install it again; its data is kept");
  }
  return {host_.inspect_plugin(place), origin.location};
}

PluginStore::Change PluginStore::remove(const std::string& name) {
  const fs::path place = place_of(name);
  Change change{host_.inspect_plugin(place)};
  change.plugin.directory = os::to_utf8(place);
  change.dropped_grants = drop_any_grants(host_, name);
  for (const std::string& server : change.plugin.servers) change.dropped_grants += drop_any_grants(host_, server);
  files::move(place, staged_);
  files::remove(origin_file(place));
  return change;
}

PluginEntry PluginStore::stage(const PluginOrigin& origin) {
  origin.fetch(staged_, call_);
  PluginEntry plugin = host_.inspect_plugin(staged_);
  if (plugin.problem.empty()) return plugin;
  throw Error(Status::invalid, with_folder_renamed(plugin.problem, os::to_utf8(staged_), origin.location),
              "nothing was changed; mend the plugin and try again");
}

// One that was dropped in by hand may lie in a folder of any name.
std::optional<fs::path> PluginStore::find(const std::string& name) {
  std::optional<fs::path> found;
  for (const fs::path& place : fs::directory_iterator(root_)) {
    if (os::to_utf8(place.filename()).starts_with('.') || host_.inspect_plugin(place).name != name) continue;
    if (!found || place.filename() == os::to_path(name)) found = place;
  }
  return found;
}

fs::path PluginStore::place_of(const std::string& name) {
  if (const std::optional<fs::path> place = find(name)) return *place;
  const std::vector<PluginEntry> plugins = host_.plugins();
  const auto other = std::ranges::find(plugins, name, &PluginEntry::name);
  if (other == plugins.end() || !fs::exists(os::to_path(other->directory))) {
    throw Error(Status::not_found, fmt::format("there is no plugin named '{}'", name), "see `tenon plugins list`")
        .at(Stage::config);
  }
  const std::string reason =
      other->shipped ? "ships with Tenon" : fmt::format("is at {}, outside {}", other->directory, os::to_utf8(root_));
  throw Error(Status::invalid, fmt::format("the plugin '{}' {}", name, reason),
              fmt::format("to switch it off, put `plugins: {{\"{}\": false}}` in your config", name));
}

fs::path PluginStore::origin_file(const fs::path& place) const {
  return root_ / ".origins" / os::with_suffix(place.filename(), ".json");
}

PluginOrigin PluginStore::recorded_origin(const fs::path& place) const {
  const std::string reinstall = "remove the plugin and install it again; its data is kept";
  const std::optional<std::string> text = files::read(origin_file(place), 1 << 16);
  if (!text)
    throw Error(Status::invalid, os::to_utf8(place) + " was not put there by `tenon plugins install`", reinstall);
  const json::View record = json::is_valid(*text) ? json::View(*text) : json::View("{}");
  if (record["version"].integer() != origin_format || record["location"].text().empty()) {
    throw Error(Status::invalid, os::to_utf8(origin_file(place)) + " is damaged, or from a newer Tenon", reinstall);
  }
  return {record["kind"].is("git"), record["location"].text()};
}

}  // namespace tenon::cli
