#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "plugin/manifest.hpp"

namespace tenon::plugin {

/// An immutable index of the installed plugins. It reads only their manifests, and loads no code.
class Directory {
 public:
  /// Which plugins the user has switched on or off, by name. Of the others, only those that are shipped are on.
  using Switches = std::map<std::string, bool>;

  /// Looks among the shipped plugins, under the user's data folder and in `plugin_dirs`.
  Directory(std::filesystem::path data_directory, const std::vector<std::filesystem::path>& plugin_dirs,
            Switches switches);

  const std::vector<Manifest>& all() const { return manifests_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  const Manifest* find(std::string_view name) const;
  /// Throws Status::not_found.
  const Manifest& named(std::string_view name) const;
  bool is_enabled(const Manifest& manifest) const;

  /// The one usable plugin that provides `kind:name`. The error says why there is none.
  const Manifest& provider_of(std::string_view kind, std::string_view name) const;

  /// The providers of `kind` to try, in order, for an entry that names none. `what` is "command" or a URL's
  /// scheme for a transport, and "challenge" for auth.
  std::vector<std::string> defaults_for(std::string_view kind, const std::string& what) const;

  /// The plugin and the kind of source that `source: NAME` means: a kind, or a plugin that provides one.
  std::pair<const Manifest*, std::string> source_named(const std::string& name) const;

  /// Where plugins are installed, and where each has a folder for its data.
  std::filesystem::path users_folder() const { return data_directory_ / "plugins"; }
  std::filesystem::path data_root() const { return data_directory_ / "plugin-data"; }

  /// Whether a plugin that is switched on takes `key` in a server's entry.
  bool knows_setting(const std::string& key) const;

 private:
  void scan(const std::filesystem::path& folder, bool shipped);
  void add(Manifest manifest);

  const Switches switches_;
  const std::filesystem::path data_directory_;
  std::vector<Manifest> manifests_;
  std::vector<std::string> warnings_;
};

}  // namespace tenon::plugin
