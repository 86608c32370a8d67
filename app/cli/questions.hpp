// What the command shows and asks on a terminal about approvals, trust and sign-ins.
#pragma once

#include <string>
#include <tenon/guards.hpp>
#include <tenon/json.hpp>
#include <tenon/options.hpp>
#include <tenon/trust.hpp>

namespace tenon::cli {

/// The tool and all its arguments, spelled out.
std::string approval_text(const Approval& approval);

bool approve_on_console(const Approval& approval);

/// A heading and the diff, safe on a terminal.
std::string change_text(const ToolChange& change);

json::Object screen_json(const TrustScreen& screen);

std::string screen_with_grant(const TrustScreen& screen);

/// False under SSH without $BROWSER: a browser would open where nobody sees it.
bool can_show_browser();

/// Handlers::sign_in.
void tell_sign_in(const SignIn& sign_in);

/// Handlers::read_callback. The address holds a code, so it is not echoed.
std::string ask_callback(const std::string& server, Call call);

}  // namespace tenon::cli
