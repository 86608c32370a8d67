#include "host/audience.hpp"

#include "guard/clean_text.hpp"
#include "support/strings.hpp"

namespace tenon {

std::string Audience::owner_of(std::string_view profile, std::string_view caller) {
  return json::encode(std::array<std::string_view, 2>{profile, caller});
}

const config::Sanitize& Audience::settings_of(std::string_view server) const {
  const Server* found = servers_.find(server);
  return found ? found->entry().sanitize : context_.config.sanitize;
}

guard::Sanitizer Audience::sanitizer(const std::string& server, std::string_view subject) const {
  return {settings_of(server), server, std::string(subject), *context_.overflows,
          owner_of(context_.config.profile, options_.caller)};
}

std::string Audience::result(Shape shape, const Server& server, std::string_view subject, std::string raw) const {
  if (!options_.for_model) return raw;
  const json::View result(raw);
  if (options_.relay && options_.relay->leave != Relay::Leave::nothing && result["resultType"].is("input_required")) {
    json::Object question;  // it is for the client, and has no content for a model
    for (const char* key : {"resultType", "inputRequests", "requestState"}) question.add(key, result[key]);
    return question.take();
  }
  return (sanitizer(server.name(), subject).*shape)(result);
}

std::string Audience::definition(const SourceName& source, std::string raw) const {
  if (!options_.for_model) return raw;
  return guard::sanitized_definition(json::View(raw), settings_of(source.text()));
}

Tool Audience::tool(Tool listed) const {
  if (!listed.is_built_in()) listed.definition = definition(listed.source, std::move(listed.definition));
  return listed;
}

std::string Audience::text(const Server& server, std::string raw) const {
  if (!options_.for_model) return raw;
  return excerpt(guard::clean_text(raw), server.entry().sanitize.max_bytes);
}

Error Audience::failure(Error error, std::string_view subject) const {
  if (!options_.for_model) return error;
  const guard::Sanitizer for_server = sanitizer(error.server, subject);
  return for_server.failure(std::move(error));
}

}  // namespace tenon
