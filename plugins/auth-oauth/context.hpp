#pragma once

#include <string>
#include <tenon/sdk/setup.hpp>
#include <tenon/services/http_client.hpp>
#include <tenon/services/interaction.hpp>
#include <tenon/services/vault.hpp>
#include <tenon/url.hpp>

#include "record.hpp"
#include "settings.hpp"
#include "unsaved_grant.hpp"

namespace tenon::oauth {

/// A Reply is a complete HTTP response from an authorization server.
struct Reply {
  int status = 0;
  std::string body;
  bool is_json = false;  ///< Whether the body is a JSON object.
  std::string dpop_nonce;
  std::string auth_method;  ///< How the client said who it is, if it did.

  bool ok() const { return status >= 200 && status < 300; }
  json::View document() const { return is_json ? json::View(body) : json::View(); }
  json::View operator[](std::string_view name) const { return document()[name]; }
  /// These two are the standard's `error` and `error_description`, or what a provider has in their place.
  std::string error() const;
  std::string description() const;

  /// The status and the OAuth error. It quotes no more of the body, which may hold a token.
  std::string summary() const;
};

/// A Context holds what every step of one MCP server's sign-in needs: its settings, the host's services, and access to
/// its record in the vault.
struct Context {
  explicit Context(const sdk::Setup& setup);

  /// Sends none of the server's credentials.
  Reply fetch(HttpRequest request, Call call) const;

  /// The record as it is stored, with its secrets concealed.
  Record stored(Call call) const;
  /// As stored(), but without a grant or pending authorization that was made under other settings.
  Record load(Call call) const;
  void save(const Record& record, Call call) const;
  /// Stores a grant that can't be had again. If the vault refuses, it is kept in memory until the vault takes it.
  /// The caller holds the vault's lock.
  void save_refreshed(Record record, Grant successor) const;
  /// Stores such a grant now, if there is one. The caller holds the vault's lock.
  void save_unsaved(Call call) const;

  template <class Change>
  void update(Call call, Change change) const {
    const Vault::Lock lock = vault.lock(endpoint, call);
    Record record = load(call);
    change(record);
    save(record, call);
  }

  /// Has the host mask `secret` in all output, and returns it.
  std::string concealed(std::string secret) const;

  std::string login_hint() const;
  /// Status::auth_required, with login_hint().
  Error sign_in_needed(std::string cause) const;

  sdk::PluginHost host;
  Endpoint endpoint;
  Settings settings;
  Url server;
  std::string identity;
  HttpClient http;
  Vault vault;
  Interaction interaction;

 private:
  bool is_made_under_these_settings(const Record& record) const;
  void try_to_save_unsaved() const;

  mutable UnsavedGrant unsaved_{[this] { try_to_save_unsaved(); }};  // last, since its thread uses the others
};

}  // namespace tenon::oauth
