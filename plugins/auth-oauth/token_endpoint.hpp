// The requests that Tenon makes as an OAuth client, to get tokens and to revoke them, and the reading of their replies.
#pragma once

#include "context.hpp"
#include "form.hpp"

namespace tenon::oauth {

/// A RefreshRefusal says why a provider refused a refresh. Many have error codes of their own, or use the standard ones
/// loosely.
enum class RefreshRefusal {
  temporary,    ///< The provider, or something on the way to it, is out of order.
  settings,     ///< The token may be good, and the user can correct what was sent with it.
  dead_token,   ///< Only a new sign-in can help.
  dead_client,  ///< The same, and the client that Tenon registered may be gone too.
};

RefreshRefusal classify_refresh_refusal(const Reply& reply, const Client& client);

/// Whether the provider did not find out, or did not believe, which client it was.
bool refuses_the_client(const Reply& reply);

/// Posts `form` with the client's authentication, and with a DPoP proof if there is a key.
/// If the provider does not recognise the client by its secret, the other ways to send that are tried.
Reply post_as_client(const Context& context, const Client& client, const std::string& url, const Form& form, Call call,
                     const std::string& dpop_key = {});

/// Adds what every token request carries to the grant's own `form`.
Reply request_token(const Context& context, const GrantParams& params, Form form, Call call);

bool has_token(const Reply& reply);

/// Throws token_refusal() unless `reply` holds a token.
Grant read_grant(const Context& context, const GrantParams& params, const Reply& reply);

/// Status::unavailable for a temporary failure, and otherwise Status::auth_required.
Error token_refusal(const Context& context, const Client& client, const Reply& reply);

/// RFC 7009. A failure is only a warning.
void revoke(const Context& context, const Grant& grant, Call call);

}  // namespace tenon::oauth
