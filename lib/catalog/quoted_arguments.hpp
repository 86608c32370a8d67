#pragma once

#include <optional>
#include <string>
#include <tenon/json.hpp>

namespace tenon::catalog {

/// Whether any string in `value` looks like JSON. Most calls have none, and then no schema has to be read.
bool has_quoted_json(json::View value);

/// Models often put a value in quotes, as in `{"filter": "{\"id\": 1}"}`. Gives `arguments` with each such value
/// unquoted where `schema` allows its type and no string, or nothing if there is none.
std::optional<std::string> unquoted_arguments(json::View arguments, json::View schema);

}  // namespace tenon::catalog
