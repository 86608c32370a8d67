// The model that the config's `llm` block names.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <tenon/providers.hpp>
#include <tenon/services/http_client.hpp>

namespace tenon {

struct ModelSettings {
  Provider provider = Provider::openai;
  std::string model;
  std::optional<double> temperature;
  size_t max_tokens = 0;                     ///< Of a reply. Zero: not set.
  size_t max_steps = 25;                     ///< Requests to the model in one turn.
  size_t max_tools = 64;                     ///< With more, the model has to search for them.
  Millis timeout = std::chrono::minutes(5);  ///< Of silence from the model.
};

/// What is needed to send requests to the model. Requests to `endpoint` get its key, and the config's TLS settings and
/// proxies.
struct ModelAccess {
  ModelSettings settings;
  HttpClient http;
  Endpoint endpoint;  ///< Its URL is `base_url`.
  /// For what the provider says, which may quote the key.
  std::function<std::string(std::string)> without_secrets;
  std::shared_ptr<const void> owner;  ///< Keeps the others valid, also beyond the Host.
};

enum class ModelApi {
  chat,       ///< Chat Completions
  responses,  ///< OpenAI's Responses
  messages,   ///< Anthropic's Messages
};

/// A ModelAccess, with the API that requests must use.
struct ModelConnection {
  ModelAccess access;
  ModelApi api = ModelApi::chat;  ///< `llm.api`, or the default for that URL.
  bool is_openai_host = false;    ///< It is one of OpenAI's own, and not merely compatible.
  std::string body = "{}";        ///< JSON: `llm.body`, with its variables expanded.
};

}  // namespace tenon
