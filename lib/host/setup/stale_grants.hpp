#pragma once

#include "base/strings.hpp"
#include "host/servers/server_set.hpp"
#include "os/path.hpp"

namespace tenon {

/// A grant from another project's file is not stale just because that file is not in use here.
inline bool is_stale(const guard::Grant& grant, const Context& context, const ServerSet& servers) {
  std::error_code unknown;
  if (!std::filesystem::exists(os::to_path(grant.origin), unknown)) return true;
  if (context.config.model && grant.name == context.config.model->address.name.text()) return false;
  if (grant.subject != TrustScreen::Subject::server || !contains(context.config.files, os::to_path(grant.origin)))
    return false;
  return grant.profile == context.config.profile && servers.find(grant.name) == nullptr;
}

}  // namespace tenon
