#include "context.hpp"

#include <fmt/core.h>

#include <tenon/sdk/http_response.hpp>

#include "jose.hpp"

namespace tenon::oauth {
namespace {

constexpr size_t max_reply_bytes = size_t{1} << 20;

Url url_to_sign_in_to(Endpoint endpoint) {
  if (!endpoint.url().empty()) return Url::parse(endpoint.url());
  throw Error(Status::invalid, "OAuth is for servers with a `url`, and this one is a command",
              "Remove `auth`, and pass the command its token in `env`.")
      .at(Stage::config);
}

bool is_json_object(std::string_view text) {
  try {
    json::check(text);
    return json::View(text).is_object();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::string Reply::summary() const {
  std::string text = fmt::format("HTTP {}", status);
  if (!error().empty()) text += ", " + sdk::one_line(error());
  const std::string description = (*this)["error_description"].text();
  return description.empty() ? text : text + ": " + sdk::one_line(description);
}

Context::Context(const sdk::Setup& setup)
    : host(setup.host),
      endpoint(setup.endpoint),
      settings(Settings::read(setup.settings)),
      server(url_to_sign_in_to(endpoint)),
      identity(base64url(sha256(settings.identity()))),
      http(host.service<HttpClient>(setup.call)),
      vault(host.service<Vault>(setup.call)),
      interaction(host.service<Interaction>(setup.call)) {
  concealed(settings.client_secret);
  concealed(settings.idp_client_secret);
  for (const std::string& key : settings.unknown_keys) {
    endpoint.log(LogLevel::warning, fmt::format("`auth.{}` is not a setting of oauth, and is ignored", key));
  }
}

Reply Context::fetch(HttpRequest request, Call call) const {
  request.anonymous = true;
  request.headers.emplace_back("Accept", "application/json");
  HttpResponse response = http.send(endpoint, request, call);
  Reply reply{response.status(), response.read_all(max_reply_bytes, call), false,
              std::string(response.header("DPoP-Nonce"))};
  if (reply.body.starts_with("\xEF\xBB\xBF")) reply.body.erase(0, 3);
  reply.is_json = is_json_object(reply.body);
  endpoint.log(LogLevel::debug,
               fmt::format("sign-in: {} {}: {}", request.method, Url::parse(request.url).display(), reply.status));
  return reply;
}

Record Context::stored(Call call) const {
  Record record = Record::parse(vault.read(endpoint, call));
  if (record.client) concealed(record.client->secret);
  if (record.grant) {
    concealed(record.grant->access_token);
    concealed(record.grant->refresh_token);
    concealed(record.grant->terms.client.secret);
  }
  return record;
}

Record Context::load(Call call) const {
  Record record = stored(call);
  if (record.identity == identity) return record;
  return {identity, std::move(record.client), {}, {}};
}

void Context::save(const Record& record, Call call) const { vault.write(endpoint, record.text(), call); }

std::string Context::concealed(std::string secret) const {
  if (!secret.empty()) endpoint.conceal(secret);
  return secret;
}

std::string Context::login_hint() const { return fmt::format("Run `tenon login {}`.", endpoint.name()); }

Error Context::sign_in_needed(std::string cause) const {
  return {Status::auth_required, std::move(cause), login_hint()};
}

}  // namespace tenon::oauth
