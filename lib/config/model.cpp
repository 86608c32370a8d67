#include "config/model.hpp"

#include <array>

#include "base/strings.hpp"
#include "config/network.hpp"
#include "config/tree.hpp"
#include "config/values.hpp"

namespace tenon::config {
namespace {

void read_model_type(Model& model, const Entry& entry) {
  if (as_word(entry) != "openai" && as_word(entry) != "anthropic")
    fail_expecting(entry, "openai or anthropic",
                   "Most other providers have a Chat Completions endpoint: use openai, with its base_url.");
  model.settings.provider = as_word(entry) == "openai" ? Provider::openai : Provider::anthropic;
}

void read_temperature(Model& model, const Entry& entry) {
  model.settings.temperature = json::View(entry.value.text).number();
  if (!(model.settings.temperature >= 0 && model.settings.temperature <= 2))
    fail_expecting(entry, "a number from 0 to 2");
}

// `api` and `body` are stored as settings of the address, which gives them variables and a line on the trust screen.

void read_model_api(Model& model, const Entry& entry) {
  const std::string api = as_word(entry);
  if (!api.empty() && api != "chat" && api != "responses") fail_expecting(entry, "chat or responses");
  if (!api.empty()) model.address.extra.push_back({"api", json::quote(api)});
}

void read_model_body(Model& model, const Entry& entry) {
  static constexpr auto own =
      std::to_array<std::string_view>({"model", "stream", "system", "instructions", "messages", "input", "tools"});
  for (const Entry& member : as_map(entry)) {
    if (contains(own, member.key))
      member.where.fail("'body' cannot set " + shown_key(member.key) + ", which Tenon writes itself", "Remove it.");
  }
  if (!as_map(entry).empty()) model.address.extra.push_back({"body", to_json(entry.value)});
}

constexpr auto model_keys = std::to_array<Key<Model>>({
    {"type", read_model_type},
    {"api", read_model_api},
    {"body", read_model_body},
    {"model", [](Model& m, const Entry& e) { m.settings.model = as_text(e); }},
    {"base_url", [](Model& m, const Entry& e) { m.address.url = as_text(e); }},
    {"api_key", [](Model& m, const Entry& e) { m.api_key = as_text(e); }},
    {"headers", [](Model& m, const Entry& e) { m.address.headers = read_headers(e); }},
    {"temperature", read_temperature},
    {"max_tokens", [](Model& m, const Entry& e) { m.settings.max_tokens = as_count(e); }},
    {"max_steps", [](Model& m, const Entry& e) { m.settings.max_steps = as_count(e); }},
    {"max_tools", [](Model& m, const Entry& e) { m.settings.max_tools = as_count(e); }},
    {"timeout", [](Model& m, const Entry& e) { m.settings.timeout = as_seconds(e); }},
});

}  // namespace

Model read_model(const Entry& entry, Server defaults, std::vector<std::string>& warnings) {
  Model model{.address = std::move(defaults)};
  model.address.name = {"tenon", "llm"};
  model.address.auth.scheme = "none";
  read_keys(as_map(entry), model_keys, model,
            [&](const Entry&, std::string warning) { warnings.push_back(std::move(warning)); });
  if (model.settings.model.empty()) entry.where.fail("'llm' needs a 'model'");
  const Entry* api = find_key(entry.value, "api");
  // Not an error: a profile that changes `type` inherits the key.
  if (api && model.settings.provider == Provider::anthropic &&
      std::erase_if(model.address.extra, [](const ExtraSetting& setting) { return setting.name == "api"; }) > 0)
    warnings.push_back(
        api->where.format_message("'api' is ignored: it is for type openai, and anthropic has only one API"));
  return model;
}

}  // namespace tenon::config
