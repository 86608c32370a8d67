// The bearer tokens that open the door, in the vault's record "gateway-tokens".
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gateway/gateway.hpp"

namespace tenon::gateway {

inline constexpr std::string_view default_token_name = "default";

/// Whoever needs no token: the client on stdio, and everyone under --no-auth.
inline Principal local_principal() { return {"local"}; }

struct Token {
  Principal holder;
  std::string secret;
  std::string created_at;  ///< RFC 3339

  bool operator==(const Token&) const = default;
};

/// Borrows the Host. Safe with several processes.
class TokenStore {
 public:
  explicit TokenStore(Host& host) : host_(host) {}

  /// In the order that they were added.
  std::vector<Token> all() const;

  /// Makes `default` if that is asked for and missing. Throws for any other that is.
  Token get(std::string_view name) const;

  /// Throws if the name is taken or unfit.
  Token add(const Principal& holder) const;

  void revoke(std::string_view name) const;

  /// Differs whenever all() does, and is much quicker.
  std::string stamp() const;

 private:
  void change(const std::function<void(std::vector<Token>&)>& edit) const;

  Host& host_;
};

}  // namespace tenon::gateway
