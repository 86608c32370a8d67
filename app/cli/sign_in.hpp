// The person's side of a sign-in.
#pragma once

#include <string>
#include <tenon/options.hpp>

namespace tenon::cli {

/// False under SSH without $BROWSER: a browser would open where nobody sees it.
bool browser_is_in_sight();

/// Handlers::sign_in.
void tell_sign_in(const SignIn& sign_in);

/// Handlers::read_callback. The address holds a code, so it is not echoed.
std::string ask_callback(const std::string& server, Call call);

}  // namespace tenon::cli
