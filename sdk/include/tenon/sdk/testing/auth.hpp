#pragma once

#include <string>
#include <tenon/auth_provider.hpp>
#include <tenon/sdk/testing/host.hpp>

namespace tenon::sdk::testing {

/// An Auth opens a plugin's AuthProvider for a test. Failures are thrown as tenon::Error.
class Auth {
 public:
  /// `settings` is the server's `auth` map as JSON.
  Auth(const FakeHost& host, const std::string& scheme, std::string_view settings,
       std::string url = "https://server.test/mcp")
      : endpoint(std::move(url)), table_(host.table<tenon_auth>(TENON_AUTH_ID, scheme)) {
    bridge::invoke(CallScope(patience), [&](const tenon_call* call) {
      return table_.open(table_.ctx, bridge::to_abi(settings), endpoint.abi(), &auth_, call);
    });
  }
  ~Auth() { table_.destroy(auth_); }
  Auth(const Auth&) = delete;
  Auth& operator=(const Auth&) = delete;

  /// The credentials for a POST to the server's URL.
  Credentials authorize(Call call = CallScope(patience)) {
    Credentials given;
    bridge::invoke(call, [&](const tenon_call* inner) {
      return table_.authorize(auth_, bridge::to_abi("POST"), endpoint.abi()->url, bridge::into(given.headers),
                              &given.generation, inner);
    });
    return given;
  }

  /// Whether the provider asks for another try.
  bool challenge(const Challenge& challenge, Call call = CallScope(patience)) {
    if (!table_.challenge) return false;
    const std::vector<tenon_pair> headers = bridge::to_abi(challenge.headers);
    tenon_status status = TENON_OK;
    bridge::invoke(call, [&](const tenon_call* inner) {
      status =
          table_.challenge(auth_, challenge.generation, challenge.http_status, headers.data(), headers.size(), inner);
      return status == TENON_UNSUPPORTED ? tenon_status{TENON_OK} : status;
    });
    return status == TENON_OK;
  }

  void login(std::string_view options = "{}", Call call = CallScope(patience)) {
    if (!table_.login) throw Error(Status::unsupported, "this scheme has no sign-in");
    bridge::invoke(call, [&](const tenon_call* inner) { return table_.login(auth_, bridge::to_abi(options), inner); });
  }

  void logout(Call call = CallScope(patience)) {
    if (!table_.logout) throw Error(Status::unsupported, "this scheme has no sign-in");
    bridge::invoke(call, [&](const tenon_call* inner) { return table_.logout(auth_, inner); });
  }

  void check(Call call = CallScope(patience)) {
    if (table_.check) bridge::invoke(call, [&](const tenon_call* inner) { return table_.check(auth_, inner); });
  }

  FakeEndpoint endpoint;

 private:
  const tenon_auth& table_;
  void* auth_ = nullptr;
};

}  // namespace tenon::sdk::testing
