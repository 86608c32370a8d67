// A tool's definition, and the agreement of its results with it.
#pragma once

#include <string>

#include "gateway/outgoing/shape.hpp"

namespace tenon::gateway::outgoing {

Edit tool(View value, Fitting& fitting);

/// Removes an output schema whose `$id` another tool of the list has given to a different one.
Edit without_clashing_schemas(View tools, Fitting& fitting);

/// A merged tool's definition as a list would have it, for a result that shows it to a model.
std::string definition_for_models(std::string definition);

/// Clients refuse a result that does not match the output schema which they were given for the tool. If it can't be
/// made to match, it becomes an error result, which keeps all that the tool said as text.
std::string matching_output_schema(std::string result, View given_schema, std::string_view revision);

}  // namespace tenon::gateway::outgoing
