// Approvals, asked by elicitation.
#pragma once

#include "gateway/sessions/client.hpp"

namespace tenon::gateway {

inline constexpr std::string_view elicitation_method = "elicitation/create";

/// The params of a form without fields. Throws Status::denied if `client` can't show one.
std::string approval_form(const Client& client, const Approval& approval);

inline bool is_accepted(json::View answer) { return answer["action"].is("accept"); }

/// Whether `answer` is a yes or a no. Throws Status::denied if it is neither, as from an agent with no person at it.
bool verdict_in(json::View answer, const Approval& approval);

}  // namespace tenon::gateway
