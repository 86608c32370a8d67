// Getting a token with nobody's help, once for all threads and processes.
#pragma once

#include "context.hpp"

namespace tenon::oauth {

struct Renewal {
  std::optional<Grant> grant;  ///< None if only a sign-in can help.
  bool is_new = false;         ///< Whether it was issued just now, and not found in the vault.
};

/// Finds a successor to `stale`, which may be null: the one that someone else has stored, or else a new one.
/// A fault that may pass is thrown, and costs no token.
Renewal renew(const Context& context, const Grant* stale, Call call);

}  // namespace tenon::oauth
