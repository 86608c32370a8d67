// Binary content, as MCP carries it.
#pragma once

#include <tenon/export.hpp>
#include <tenon/json/edit.hpp>

namespace tenon {

/// Makes a JSON string standard, padded Base64. It reads the URL-safe alphabet, line breaks, missing padding and a
/// `data:` URL, and removes any other value.
TENON_API json::Edit repair_base64(json::View data);

}  // namespace tenon
