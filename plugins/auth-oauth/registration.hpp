// Functions that choose which OAuth client Tenon acts as: a configured one, a metadata document, or one that it
// registers (RFC 7591).
#pragma once

#include "discovery.hpp"

namespace tenon::oauth {

/// The client that Tenon registered earlier, if it is still good for this authorization server and these scopes.
std::optional<Client> registered_client(const Record& record, const Discovery& discovery, const Scopes& scopes);

/// Chooses the parameters of a sign-in, and notes their client in `record`. The caller holds the vault's lock.
/// `redirect_uri` is empty for a grant that has no callback.
///
/// A provider that has dropped a registration says so only in the browser. So one that is used again is taken out of
/// `record`, and only a sign-in that succeeds puts it back: after any other, the next registers anew.
GrantParams prepare_grant_params(const Context& context, Record& record, const Discovery& discovery,
                                 const Scopes& scopes, const std::string& redirect_uri, Call call);

/// Has the next sign-in register anew, if `client` is one that Tenon registered.
void forget_registration(Record& record, const Client& client);

}  // namespace tenon::oauth
