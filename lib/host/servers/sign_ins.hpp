// Where each server's sign-in is kept, and how a new sign-in is told from a renewed token.
#pragma once

#include <map>
#include <string>
#include <tenon/mutex.hpp>

#include "config/resolved_server.hpp"
#include "guard/vault_store.hpp"
#include "os/path.hpp"

namespace tenon {

/// The vault's entries that can hold one server's sign-in.
struct SignInPlace {
  std::string server;
  std::string own;
  /// The first release kept one sign-in for all servers at a URL. Each goes on using it until it signs in or out.
  /// It equals `own` for a server that never shared one.
  std::string by_url;

  auto operator<=>(const SignInPlace&) const = default;
};

/// The sign-ins of one reading of the config. Safe with many threads.
class SignIns {
 public:
  /// All but `earlier` must outlive this. It goes on watching what `earlier` did, if that is not null.
  SignIns(const guard::VaultStore& vault, const config::Config& config, const Environment& environment,
          const SignIns* earlier);

  SignInPlace place_of(const config::Server& entry, const std::string& url) const;

  /// The one of the two entries that is in use.
  const std::string& entry_at(const SignInPlace& place) const;
  bool is_stored(const SignInPlace& place) const { return vault_.has(entry_at(place)); }

  /// Changes when someone signs in or out, and not when a token is renewed. Empty if nothing is stored.
  std::string id_at(const SignInPlace& place) const;
  /// The same, and has_changed() looks at this place from now on.
  std::string watched_id_at(const SignInPlace& place) const;
  /// Whether a watched ID has changed since the last time that it said so.
  bool has_changed() const;

  /// The vault's notes for an entry that is being created.
  static std::string first_notes();
  void give_new_id(const SignInPlace& place) const;

  /// The name of another server that uses the sign-in `by_url`, or an empty text.
  std::string other_user_of(const SignInPlace& place) const;
  /// Ends this server's use of the sign-in `by_url`, which is deleted if no other has a use for it.
  void leave_shared(const SignInPlace& place) const;

 private:
  const guard::VaultStore& vault_;
  const config::Config& config_;
  const Environment& environment_;

  mutable Mutex mutex_;
  mutable std::map<SignInPlace, std::string> watched_ids_ TENON_GUARDED_BY(mutex_);
};

/// What stands for a project, in the sign-in of one of the panel's entries.
inline std::filesystem::path panel_sign_in_scope(const std::string& server) { return os::to_path("panel/" + server); }

}  // namespace tenon
