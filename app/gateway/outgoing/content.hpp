// Rules for content blocks and resources.
#pragma once

#include "gateway/outgoing/shape.hpp"

namespace tenon::gateway::outgoing {

Edit icons(View value, Fitting& fitting);
Edit annotations(View value, Fitting& fitting);
Edit role(View value, Fitting& fitting);

Edit resource(View value, Fitting& fitting);
Edit resource_template(View value, Fitting& fitting);
/// One item of what a read gives.
Edit resource_contents(View value, Fitting& fitting);

/// A block of a tool's result or of a prompt. One that can't be repaired becomes a text that says why.
Edit content_block(View value, Fitting& fitting);

/// Turns a message whose content is an array into one message for each block.
Edit with_one_block_each(View messages);

/// Before 2026-07-28 it must be an object, so any other value is wrapped as the official SDKs do it.
Edit structured_content(View value, Fitting& fitting);

std::string text_block(std::string_view text);

}  // namespace tenon::gateway::outgoing
