// Translates Gaunt Sloth's `llm` block.
#include "config/model.hpp"
#include "config/tree.hpp"
#include "config/values.hpp"
#include "imports/translation.hpp"

namespace tenon::config {
namespace {

struct KnownProvider {
  std::string_view type;
  std::string_view base_url;  ///< Of its Chat Completions endpoint. Empty: Tenon's default.
  std::string_view key_variable;
};

constexpr auto known_providers = std::to_array<KnownProvider>({
    {"anthropic", "", "ANTHROPIC_API_KEY"},
    {"openai", "", "OPENAI_API_KEY"},
    {"deepseek", "https://api.deepseek.com", "DEEPSEEK_API_KEY"},
    {"google-genai", "https://generativelanguage.googleapis.com/v1beta/openai", "GOOGLE_API_KEY"},
    {"groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY"},
    {"huggingface", "https://router.huggingface.co/v1", "HF_TOKEN"},
    {"ollama", "http://127.0.0.1:11434/v1", ""},
    {"openrouter", "https://openrouter.ai/api/v1", "OPEN_ROUTER_API_KEY"},
    {"xai", "https://api.x.ai/v1", "XAI_API_KEY"},
});

void take_llm_settings(const Entry& block, Node& llm, const ImportedFile& from) {
  for (const Entry& entry : as_map(block)) {
    const std::string key = loose_key(entry.key);
    if (key == "model" || key == "temperature" || key == "maxtokens") {
      put(llm, key == "maxtokens" ? "max_tokens" : key, entry.value);
    } else if (key == "apikey" || key == "baseurl") {
      put(llm, key == "apikey" ? "api_key" : "base_url", text_node(entry.where, literal(as_text(entry))));
    } else if (key == "configuration") {
      take_llm_settings(entry, llm, from);
    } else if (key != "type" && key != "apikeyenvironmentvariable") {
      from.note(entry, "of 'llm' is ignored: Tenon has no such setting");
    }
  }
}

}  // namespace

std::optional<Node> translate_llm(const Entry& block, const ImportedFile& from) try {
  const Entry* type = find_key(block.value, "type");
  const auto* const known = std::ranges::find(known_providers, type ? as_word(*type) : "", &KnownProvider::type);
  if (known == known_providers.end()) {
    from.note(block,
              "is ignored: Tenon can't sign in to that provider. Write an `llm` with its Chat Completions endpoint");
    return std::nullopt;
  }
  const Entry* named = find_key(block.value, "apiKeyEnvironmentVariable");
  const std::string variable = named ? as_text(*named) : std::string(known->key_variable);
  Node llm{Node::Kind::map, block.where};
  put(llm, "type", text_node(block.where, known->type == "anthropic" ? "anthropic" : "openai"));
  put(llm, "base_url", text_node(block.where, std::string(known->base_url)));
  put(llm, "api_key", text_node(block.where, variable.empty() ? "" : "${" + variable + '}'));
  take_llm_settings(block, llm, from);
  // It names Ollama's own API, beside which the compatible one lies.
  if (std::string& url = branch(llm, "base_url", block.where).text;
      known->type == "ollama" && url.find("/v1") == std::string::npos)
    url += url.ends_with('/') ? "v1" : "/v1";
  read_model({block.key, block.where, llm}, {}, from.notes);
  return llm;
} catch (const Error& error) {
  from.notes.push_back(error.message + ", so it is ignored");
  return std::nullopt;
}

}  // namespace tenon::config
