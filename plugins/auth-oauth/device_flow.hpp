// The device authorization grant (RFC 8628).
#pragma once

#include "discovery.hpp"

namespace tenon::oauth {

inline constexpr const char* device_grant_type = "urn:ietf:params:oauth:grant-type:device_code";

/// Shows a person a code to enter elsewhere, and waits for them.
Grant sign_in_with_device(const Context& context, const Discovery& discovery, const Scopes& scopes, Call call);

}  // namespace tenon::oauth
