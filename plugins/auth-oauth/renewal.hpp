// Functions that get a token without the user's help. A renewal happens once for all threads and processes.
#pragma once

#include "context.hpp"

namespace tenon::oauth {

/// Gets a token by a grant that needs no person: client credentials, a workload's JWT, or enterprise-managed
/// authorization.
Grant obtain_machine_grant(const Context& context, const GrantParams& params, Call call);

/// A Renewal is the result of renew().
struct Renewal {
  std::optional<Grant> grant;  ///< None if only a sign-in can help.
  bool is_new = false;         ///< Whether it was issued just now, and not found in the vault.
};

/// Replaces `stale`, which may be null, with the grant that another thread or process has stored, or else with a new
/// one. A temporary failure is thrown, and leaves the stored tokens as they are.
Renewal renew(const Context& context, const Grant* stale, Call call);

}  // namespace tenon::oauth
