#pragma once

#include <string_view>

namespace tenon::schema {

/// Whether JavaScript certainly compiles this regular expression with the `u` flag, as validators do.
/// It answers no for back-references, surrogates and the rarer Unicode properties.
bool is_javascript_pattern(std::string_view pattern);

}  // namespace tenon::schema
