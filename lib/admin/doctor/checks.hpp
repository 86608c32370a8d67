// The checks behind Host::diagnose. None starts a server, asks a person or writes a file.
#pragma once

#include "admin/doctor/report.hpp"
#include "host/servers/server_set.hpp"

namespace tenon::doctor {

// certificates.cpp
/// The files that `tls` names, less those that `checked` does too.
void check_tls_files(const std::string& subject, const config::Tls& tls, const config::Tls& checked, Report& report);
/// Those of the top-level block, SSL_CERT_FILE and the gateway.
void check_shared_tls_files(const Context& context, Report& report);

// permissions_posix.cpp
void check_state_permissions(const Environment& environment, Report& report);
void check_config_permissions(const Context& context, Report& report);

// servers.cpp
void check_server(Context& context, Server& server, Call call, Report& report);

// stores.cpp
/// The trust store and the vault, which need no config.
void check_stores(const Environment& environment, Report& report);
void check_grants(const Context& context, const ServerSet& servers, Report& report);

// written_secrets.cpp
/// The config files and `.env` files in which a secret is written out.
std::set<std::filesystem::path> files_with_secrets(const Context& context);

}  // namespace tenon::doctor
