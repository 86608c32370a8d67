// The catalog in the shapes that model providers take.
#pragma once

#include <span>
#include <string>
#include <tenon/catalog.hpp>
#include <tenon/export.hpp>
#include <vector>

namespace tenon {

enum class Provider {
  openai,     ///< Chat Completions
  anthropic,  ///< Messages
  gemini,     ///< generateContent
};

struct ToolDefinitions {
  std::string json;                   ///< The value of the request's `tools`.
  std::vector<std::string> warnings;  ///< One for each tool that had to be left out.
};

/// Give it tools that were listed with RequestOptions::for_model. Host::call takes each name that it uses.
/// What a provider would refuse in a schema moves into the schema's description, so the model still sees it.
TENON_API ToolDefinitions tool_definitions(std::span<const Tool> tools, Provider provider);

}  // namespace tenon
