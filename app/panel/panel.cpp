#include "panel/panel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tenon/digest.hpp>
#include <tuple>

#include "gateway/http/addresses.hpp"
#include "gateway/threads.hpp"

namespace tenon::panel {
namespace {

constexpr std::string_view json_type = "application/json";

Error refusal(int status, std::string message, std::string hint) {
  return Error(Status::denied, std::move(message), std::move(hint)).with_detail({}, status);
}

json::View object_in(std::string_view body) {
  if (body.empty()) return json::View("{}");
  if (!json::is_valid(body) || !json::View(body).is_object())
    throw Error(Status::invalid, "the body must be a JSON object");
  return json::View(body);
}

RequestOptions panel_options(const Cancellation& cancellation) {
  return {.cancellation = cancellation, .attended = false, .caller = "panel"};
}

}  // namespace

std::string AdminSessions::issue(Credentials& credentials, Clock::duration lifetime) {
  constexpr size_t most_credentials = 256;
  constexpr size_t secret_bytes = 32;
  if (credentials.size() == most_credentials)
    credentials.erase(
        std::ranges::min_element(credentials, {}, [](const auto& credential) { return credential.second.until; }));
  std::string secret = random_hex(secret_bytes);
  credentials[sha256(secret)] = {Clock::now() + lifetime, random_hex(secret_bytes)};
  return secret;
}

std::string AdminSessions::create_login_key(Clock::duration lifetime) {
  const MutexLock lock(mutex_);
  return issue(keys_, lifetime);
}

std::optional<std::string> AdminSessions::redeem_login_key(std::string_view key) {
  const MutexLock lock(mutex_);
  const auto spent = keys_.extract(sha256(key));
  if (!spent || spent.mapped().until < Clock::now()) return std::nullopt;
  return issue(sessions_, session_lifetime);
}

std::optional<std::string> AdminSessions::csrf_token_of(std::string_view cookie) {
  const MutexLock lock(mutex_);
  const auto found = sessions_.find(sha256(cookie));
  if (found == sessions_.end() || found->second.until < Clock::now()) return std::nullopt;
  return found->second.csrf_token;
}

void AdminSessions::end_session(std::string_view cookie) {
  const MutexLock lock(mutex_);
  sessions_.erase(sha256(cookie));
}

std::string Panel::open_at(const Url& address) {
  port_ = address.port;
  is_on_loopback_ = address.is_loopback();
  const std::string base = base_for(gateway::reachable(address));
  sign_ins_.return_to(base);
  return base + "/login?key=" + admins_.create_login_key(forever);  // nobody could get another
}

void Panel::serve(const HttpExchange& exchange, const Url& addressed) {
  try {
    route({exchange, addressed, base_for(addressed), cookie_value(exchange.header("Cookie"), cookie_name())});
  } catch (const Error& error) {
    send_failure(exchange, error);
  }
}

void Panel::route(const PageRequest& request) {
  const std::string_view path = request.exchange.path();
  const bool is_get = request.exchange.method() == "GET";
  if (is_get && send_page_file(request.exchange, path)) return;
  if (is_get && path == "/login") return log_in(request);
  if (is_get && path == callback_path) return finish_sign_in(request);
  if (!path.starts_with("/api/")) throw Error(Status::not_found, "there is nothing here", "MCP is served at /mcp");
  serve_api(request, require_admin(request));
}

// Redirects are relative, as the page's own addresses are, so a proxy may add a prefix.
void Panel::log_in(const PageRequest& request) {
  if (const auto cookie = admins_.redeem_login_key(query_value(request.exchange.target(), "key")))
    return redirect(request.exchange, "./", {cookie_header(request, *cookie)});
  redirect(request.exchange, admins_.csrf_token_of(request.cookie) ? "./" : "./#bad-link");
}

/// Returns the session's CSRF token.
std::string Panel::require_admin(const PageRequest& request) {
  const std::optional<std::string> token = admins_.csrf_token_of(request.cookie);
  if (!token)
    throw refusal(401, "only an admin may do this",
                  "Open the link that the gateway printed, or one from another admin.");
  const std::string_view origin = request.exchange.header("Origin");
  const bool is_own_page =
      origin.empty() || origin == request.addressed.origin() || origin == Url::parse(request.base).origin();
  const bool is_proven =
      request.exchange.method() == "GET" || sha256(request.exchange.header("X-Tenon-CSRF")) == sha256(*token);
  // The cookie also goes along when another site, or another port, merely leads the browser here.
  const std::string_view fetch_site = request.exchange.header("Sec-Fetch-Site");
  if (!is_own_page || !is_proven || fetch_site == "cross-site" || fetch_site == "same-site") {
    throw refusal(403, "the request is not from the panel's page",
                  "Reload the page. Behind a proxy, set gateway.public_url or gateway.trusted_proxies.");
  }
  std::ignore = request.exchange.vouch();  // an admin is served even if agents have taken all the room
  return *token;
}

void Panel::serve_api(const PageRequest& request, const std::string& csrf_token) {
  const HttpExchange& exchange = request.exchange;
  const std::string route = fmt::format("{} {}", exchange.method(), exchange.path());
  sign_ins_.return_to(request.base);
  if (route == "GET /api/session") {
    json::Object session;
    session.add("csrf", csrf_token).add("version", version()).add("callback_url", sign_ins_.callback_url());
    return send(exchange, 200, json_type, session.add("allows_commands", allows_commands()).raw());
  }
  if (route == "DELETE /api/session") {
    admins_.end_session(request.cookie);
    return send(exchange, 200, json_type, "{}");
  }
  if (route == "POST /api/invitations") {
    const std::string url = request.base + "/login?key=" + admins_.create_login_key(std::chrono::days(1));
    return send(exchange, 200, json_type, json::Object().add("url", url).raw());
  }

  const Cancellation cancellation;
  const json::View body = object_in(exchange.body());
  const gateway::CancelLink to_browser(exchange.call(), cancellation);
  gateway_.refresh();
  const std::shared_ptr<Host> host = gateway_.host();
  const ApiAnswer answer =
      answer_api({gateway_, *host, sign_ins_, panel_options(cancellation), allows_commands(), exchange.target(), body},
                 exchange.method(), path_segments(exchange.path()));
  gateway_.refresh();  // so that a change is in force by the time that it is confirmed
  send(exchange, answer.status, json_type, answer.json);
}

// Its `state` stands in for the CSRF token: only this panel's admins have been shown it.
void Panel::finish_sign_in(const PageRequest& request) {
  const std::string_view target = request.exchange.target();
  const std::optional<std::string> server =
      admins_.csrf_token_of(request.cookie) ? sign_ins_.finish(query_value(target, "state")) : std::nullopt;
  if (!server) {
    return send(request.exchange, 403, "text/plain; charset=utf-8",
                "No sign-in of this browser is waiting. Open Tenon's panel as an admin, test the server, and follow "
                "its link.\n");
  }
  try {
    gateway_.host()->login(*server, {.callback = request.base + std::string(target)}, panel_options({}));
  } catch (Error& error) {
    if (error.status == Status::auth_required) error.hint = "Test the connection again, and follow its link.";
    sign_ins_.note_failure(*server, error);
  }
  gateway_.refresh();
  redirect(request.exchange, "../#servers/" + percent_encoded(*server));
}

std::string Panel::base_for(const Url& addressed) const {
  std::string url = gateway_.settings().public_url;
  return url.empty() ? addressed.origin() : url;
}

// Browsers share a cookie between the ports of a host.
std::string Panel::cookie_name() const { return fmt::format("tenon_admin_{}", port_.load()); }

// Lax, since it has to come along when a provider sends the browser back. With no Path it is for the
// link's folder, and so stays from others behind the same proxy.
std::pair<std::string, std::string> Panel::cookie_header(const PageRequest& request, const std::string& value) const {
  return {"Set-Cookie",
          fmt::format("{}={}; Max-Age={}; HttpOnly; SameSite=Lax{}", cookie_name(), value,
                      AdminSessions::session_lifetime.count(), request.base.starts_with("https:") ? "; Secure" : "")};
}

bool Panel::allows_commands() const {
  const GatewaySettings settings = gateway_.settings();
  const bool is_private = is_on_loopback_ && settings.public_url.empty() && settings.allowed_hosts.empty() &&
                          settings.trusted_proxies.empty();
  return is_private || settings.panel_commands;
}

}  // namespace tenon::panel
