#pragma once

#include "config/config.hpp"
#include "config/node.hpp"
#include "config/server_registry.hpp"

namespace tenon::config {

/// Builds one Config from the trees of its files, and holds each file to what its owner may set.
class Reader {
 public:
  explicit Reader(const Environment& environment) : environment_(environment) {}

  /// All of the user's files go before a project's. `may_trust` says whether its `trusted:` counts.
  /// Returns what it imports.
  std::vector<Node> read(const Node& root, const Origin& origin, bool may_trust);

  /// For the panel's entries, which the user's file may amend as it does imported ones.
  void read_panels(const Node& root, const Origin& origin);

  /// Call last. Applies the entries that amend a server from another file.
  void finish();

  /// Takes `trusted:` and nothing else.
  void read_trusted_only(const Node& root);

  Config& config() { return config_; }

 private:
  struct Tables;

  bool in_project() const { return origin_->owner == Origin::Owner::project; }
  /// Such a file may add servers and imports, and restrict.
  bool is_limited() const { return in_project() || origin_->is_imported; }
  std::string_view kind_of_file() const { return in_project() ? "a project's file" : "an imported file"; }
  void ignore(const Entry& entry, std::string_view reason);
  /// False, with a warning, in a limited file.
  bool is_users(const Entry& entry);

  void read_switch(bool& enabled, const Entry& entry);
  void read_timeout(Millis& timeout, const Entry& entry);
  void read_limit(size_t& limit, const Entry& entry);
  void read_shared_tls(const Entry& entry);
  void read_servers(const Entry& entry);
  void read_plugin(const Entry& entry);
  /// A project's file is read into `wanted`, and only what is stricter is taken from that.
  template <class Guard>
  void read_guard(Guard& guard, Guard wanted, void (*read_into)(Guard&, const Entry&), const Entry& entry);
  void restrict(Server& server, const Entry& entry);
  Entry without_credentials(Entry amendment);
  /// Takes what the user may change in how another file's command starts. False for any other key.
  bool amend_launch(Server& server, const Entry& setting) const;
  void amend(const Entry& entry);
  void read_shared_sanitize(const Entry& entry);
  void read_imports(const Entry& entry);
  void read_gateway_block(const Entry& entry);
  void read_model_block(const Entry& entry);
  void read_override(const Entry& entry);
  void tighten_all(const Sanitize& wanted);
  void ignore_loosening(const Entry& entry);
  void read_audit_log(const Entry& entry);
  Server server_defaults() const;
  void read_overlays(Plugin& plugin, const Entry& entry);
  void read_plugin_dirs(const Entry& entry);
  void read_trusted(const Entry& entry);

  const Environment& environment_;
  Config config_;
  ServerRegistry registry_{config_};
  std::vector<std::pair<Entry, std::shared_ptr<const Origin>>> amendments_;
  std::vector<Node> imports_;
  std::optional<Sanitize> strictest_sanitize_;
  Timeouts timeouts_;
  std::shared_ptr<const Origin> origin_;  ///< Of the file being read.
  bool may_trust_ = true;
  bool has_imports_ = false;
};

}  // namespace tenon::config
