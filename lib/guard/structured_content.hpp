#pragma once

#include <tenon/json.hpp>

namespace tenon::guard {

/// Whether a result's `content` says all that its `structuredContent` does: as the same JSON, or as the text
/// that an SDK wrapped in one member, such as `{"result": "..."}`.
bool content_repeats_structured(json::View result);

}  // namespace tenon::guard
