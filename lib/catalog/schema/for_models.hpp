// Input schemas as the APIs of models take them.
#pragma once

#include <tenon/json/edit.hpp>

namespace tenon::schema {

struct ModelRules {
  bool needs_plain_names = true;      ///< Anthropic takes only [A-Za-z0-9_.-]{1,64} as a parameter's name.
  bool always_rebuilds_root = false;  ///< So that it has `properties` and no `$schema`.
};

/// See adapt_schema_for_models.
json::Edit for_models(json::View schema, ModelRules rules);

}  // namespace tenon::schema
