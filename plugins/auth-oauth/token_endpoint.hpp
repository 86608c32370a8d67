// Requests that a client makes in its own name: for tokens, and to revoke them.
#pragma once

#include "context.hpp"
#include "form.hpp"

namespace tenon::oauth {

/// Posts `form` with the client's authentication, and with a DPoP proof if there is a key.
/// If the provider does not recognise the client by its secret, the other ways to send that are tried.
Reply post_as_client(const Context& context, const Client& client, const std::string& url, const Form& form, Call call,
                     const std::string& dpop_key = {});

/// Adds what every token request carries to the grant's own `form`.
Reply request_token(const Context& context, const Terms& terms, Form form, Call call);

bool has_token(const Reply& reply);

/// Throws token_refusal() unless `reply` holds a token.
Grant read_grant(const Context& context, const Terms& terms, const Reply& reply);

/// Status::unavailable for a fault that may pass, and otherwise Status::auth_required.
Error token_refusal(const Context& context, const Client& client, const Reply& reply);

/// RFC 7009. A failure is only a warning.
void revoke(const Context& context, const Grant& grant, Call call);

}  // namespace tenon::oauth
