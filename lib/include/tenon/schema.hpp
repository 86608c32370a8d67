// The JSON Schemas of tools, made fit for strict readers. A schema that is fit already is not changed.
#pragma once

#include <optional>
#include <string>
#include <tenon/export.hpp>
#include <tenon/json/edit.hpp>

namespace tenon {

/// Gives each keyword, at any depth, the type that JSON Schema requires of it, or removes it.
TENON_API json::Edit repair_schema(json::View schema);

/// Repairs an input schema, and rewrites what the API of any of the providers would refuse.
/// What can't stay in the root moves into its description, so the model still sees it.
/// With `needs_plain_names`, that includes a parameter whose name Anthropic refuses.
TENON_API json::Edit adapt_schema_for_models(json::View schema, bool needs_plain_names);

/// Why the validator of the TypeScript SDK 1.x might refuse or misread a repaired schema, if it might.
TENON_API std::optional<std::string> obstacle_to_validation(json::View schema);

/// One way in which `value` certainly does not match a repaired schema. It looks at types, members, items, `enum`,
/// `const`, bounds and combinators, but not at `pattern`, `format`, `not` or conditions.
TENON_API std::optional<std::string> schema_violation(json::View schema, json::View value);

}  // namespace tenon
