// Rules for the result of each method.
#pragma once

#include <string_view>

#include "gateway/outgoing/shape.hpp"

namespace tenon::gateway::outgoing {

/// A finished result. The members that only revision 2026-07-28 has are left to the caller.
Edit fit_result(std::string_view method, View result, Fitting& fitting);

/// A result that asks for input. Throws if one of its requests can't be made valid.
Edit fit_input_required(View result, Fitting& fitting);

/// A server's name and version.
Edit implementation(View value, Fitting& fitting);

}  // namespace tenon::gateway::outgoing
