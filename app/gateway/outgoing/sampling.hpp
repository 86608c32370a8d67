// Rules for what a server asks of the client's model.
#pragma once

#include "gateway/outgoing/shape.hpp"

namespace tenon::gateway::outgoing {

/// The params of `sampling/createMessage`.
Edit sampling(View params, Fitting& fitting);

}  // namespace tenon::gateway::outgoing
