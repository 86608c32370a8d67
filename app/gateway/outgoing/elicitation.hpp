// Rules for what a server asks of the client's user.
#pragma once

#include "gateway/outgoing/shape.hpp"

namespace tenon::gateway::outgoing {

/// The params of `elicitation/create`. A form loses an optional field that the client's revision can't show, and
/// is removed for a required one.
Edit elicitation(View params, Fitting& fitting);

/// Those that ask for a page to be visited.
Edit url_elicitation(View params, Fitting& fitting);

}  // namespace tenon::gateway::outgoing
