#pragma once

#include "config/config.hpp"
#include "config/node.hpp"

namespace tenon::config {

/// Builds one Config from the trees of its files, and holds each file to what its owner may set.
class Reader {
 public:
  explicit Reader(const Environment& environment) : environment_(environment) {}

  /// The user's file goes before the project's. `may_trust` says whether its `trusted:` counts.
  void read(const Node& root, Origin origin, bool may_trust);

  /// Takes `trusted:` and nothing else.
  void read_trusted_only(const Node& root);

  Config& config() { return config_; }

 private:
  struct Tables;

  bool in_project() const { return origin_->owner == Origin::Owner::project; }
  void ignore(const Entry& entry, std::string_view reason);
  /// False, with a warning, in a project's file.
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
  void restrict_users(const Entry& entry, size_t users_count);
  void tighten_all(const Sanitize& wanted);
  void ignore_loosening(const Entry& entry);
  void read_audit_log(const Entry& entry);
  Server server_defaults() const;
  void read_overlays(Plugin& plugin, const Entry& entry);
  void read_plugin_dirs(const Entry& entry);
  void read_trusted(const Entry& entry);

  const Environment& environment_;
  Config config_;
  Timeouts timeouts_;
  std::shared_ptr<const Origin> origin_;  ///< Of the file being read.
  bool may_trust_ = true;
};

}  // namespace tenon::config
