#include "context.hpp"

#include <fmt/core.h>

#include <tenon/base64.hpp>
#include <tenon/sdk/http_response.hpp>
#include <utility>

#include "addresses.hpp"
#include "form.hpp"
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

std::string identity_of(const Settings& settings) { return to_base64url(sha256(settings.identity())); }

}  // namespace

std::string Reply::error() const {
  const json::View error = (*this)["error"];
  return error.is_object() ? error["code"].text(error["type"].text()) : error.text();
}

std::string Reply::description() const {
  for (const json::View text :
       {(*this)["error_description"], (*this)["error"]["message"], (*this)["message"], (*this)["detail"]}) {
    if (text.is_string()) return text.text();
  }
  return {};
}

std::string Reply::summary() const {
  std::string text = fmt::format("HTTP {}", status);
  if (!error().empty()) text += ", " + sdk::one_line(error());
  return description().empty() ? text : text + ": " + sdk::one_line(description());
}

Context::Context(const sdk::Setup& setup)
    : host(setup.host),
      endpoint(setup.endpoint),
      settings(Settings::read(setup.settings)),
      server(url_to_sign_in_to(endpoint)),
      identity(identity_of(settings)),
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
  if (response.has_type("application/x-www-form-urlencoded") && !is_json_object(reply.body))
    reply.body = json::Object().add_each(Form::of_query('?' + reply.body).fields()).take();
  reply.is_json = is_json_object(reply.body);
  endpoint.log(LogLevel::debug,
               fmt::format("sign-in: {} {}: {}", request.method, Url::parse(request.url).display(), reply.status));
  return reply;
}

Record Context::stored(Call call) const {
  Record record = Record::parse(vault.read(endpoint, call));
  unsaved_.apply_to(record.grant);
  if (record.client) concealed(record.client->secret);
  if (record.grant) {
    concealed(record.grant->access_token);
    concealed(record.grant->refresh_token);
    concealed(record.grant->params.client.secret);
  }
  return record;
}

bool Context::is_made_under_these_settings(const Record& record) const {
  if (record.identity == identity) return true;
  // To name the issuer that gave a token changes nothing about that token.
  const auto is_from_issuer = [&](const GrantParams& params) {
    return is_same_issuer(params.client.auth_server.issuer, settings.issuer);
  };
  if (!record.grant || !is_from_issuer(record.grant->params) ||
      (record.pending && !is_from_issuer(record.pending->params)))
    return false;
  Settings without_issuer = settings;
  without_issuer.issuer.clear();
  return record.identity == identity_of(without_issuer);
}

Record Context::load(Call call) const {
  Record record = stored(call);
  if (is_made_under_these_settings(record)) return record;
  return {identity, std::move(record.client), {}, {}};
}

void Context::save(const Record& record, Call call) const {
  vault.write(endpoint, record.text(), call);
  unsaved_.release();
}

void Context::save_refreshed(Record record, Grant successor) const {
  const std::optional<Grant> spent = std::exchange(record.grant, successor);
  try {
    save(record, CallScope());
  } catch (const Error& error) {
    if (!spent) throw;
    endpoint.log(LogLevel::warning, "the refreshed token is kept in memory until it can be stored: " + error.message);
    unsaved_.hold(*spent, std::move(successor));
  }
}

void Context::save_unsaved(Call call) const {
  if (!unsaved_.is_held()) return;
  const Record record = stored(call);
  record.grant ? save(record, call) : unsaved_.release();  // someone may have signed out
}

void Context::try_to_save_unsaved() const {
  try {
    const CallScope briefly(std::chrono::seconds(2));
    const Vault::Lock lock = vault.lock(endpoint, briefly);
    save_unsaved(briefly);
  } catch (const std::exception&) {
    // The warning has been given, and the next attempt follows.
  }
}

std::string Context::concealed(std::string secret) const {
  if (!secret.empty()) endpoint.conceal(secret);
  return secret;
}

std::string Context::login_hint() const { return fmt::format("Run `tenon login {}`.", endpoint.name()); }

Error Context::sign_in_needed(std::string cause) const {
  return {Status::auth_required, std::move(cause), login_hint()};
}

}  // namespace tenon::oauth
