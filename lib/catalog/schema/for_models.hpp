// Adapts tools' input schemas to what the models' APIs accept.
#pragma once

#include <tenon/json/edit.hpp>

namespace tenon::schema {

/// ModelRules holds the requirements in which the providers differ.
struct ModelRules {
  bool needs_plain_names = true;      ///< Anthropic takes only [A-Za-z0-9_.-]{1,64} as a parameter's name.
  bool always_rebuilds_root = false;  ///< So that it has `properties` and no `$schema`.
};

/// See adapt_schema_for_models.
json::Edit for_models(json::View schema, ModelRules rules);

}  // namespace tenon::schema
