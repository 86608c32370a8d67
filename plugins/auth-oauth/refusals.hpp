// What a provider's refusal of a refresh means. Many have words of their own for it, or use the standard ones loosely.
#pragma once

#include "context.hpp"

namespace tenon::oauth {

enum class RefreshRefusal {
  temporary,    ///< The provider, or something on the way to it, is out of order.
  settings,     ///< The token may be good, and the user can correct what was sent with it.
  dead_token,   ///< Only a new sign-in can help.
  dead_client,  ///< The same, and the client that Tenon registered may be gone too.
};

RefreshRefusal judge_refresh_refusal(const Reply& reply, const Client& client);

/// Whether the provider did not find out, or did not believe, which client it was.
bool refuses_the_client(const Reply& reply);

}  // namespace tenon::oauth
