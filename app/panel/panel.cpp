#include "panel/panel.hpp"

#include <fmt/core.h>

#include <tenon/digest.hpp>

#include "gateway/http/listening_address.hpp"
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

std::string Panel::open_at(const Url& address) {
  port_ = address.port;
  is_on_loopback_ = address.is_loopback();
  const std::string base = base_for(gateway::reachable(address));
  sign_ins_.return_to(base);
  return base + "/login?key=" + admins_.invite(forever);  // nobody could get another
}

void Panel::serve(const HttpExchange& exchange, const Url& addressed) {
  try {
    route({exchange, addressed, base_for(addressed), cookie_value(exchange.header("Cookie"), cookie_name())});
  } catch (const Error& error) {
    send_failure(exchange, error);
  }
}

void Panel::route(const PageRequest& page_request) {
  const std::string_view path = page_request.exchange.path();
  const bool is_get = page_request.exchange.method() == "GET";
  if (is_get && send_page_file(page_request.exchange, path)) return;
  if (is_get && path == "/login") return log_in(page_request);
  if (is_get && path == callback_path) return finish_sign_in(page_request);
  if (!path.starts_with("/api/")) throw Error(Status::not_found, "there is nothing here", "MCP is served at /mcp");
  serve_api(page_request, require_admin(page_request));
}

// Redirects are relative, as the page's own addresses are, so a proxy may add a prefix.
void Panel::log_in(const PageRequest& page_request) {
  if (const auto cookie = admins_.admit(query_value(page_request.exchange.target(), "key")))
    return redirect(page_request.exchange, "./", {cookie_header(page_request, *cookie)});
  redirect(page_request.exchange, admins_.csrf_token_of(page_request.cookie) ? "./" : "./#bad-link");
}

/// Returns the session's CSRF token.
std::string Panel::require_admin(const PageRequest& page_request) {
  const std::optional<std::string> token = admins_.csrf_token_of(page_request.cookie);
  if (!token)
    throw refusal(401, "only an admin may do this",
                  "Open the link that the gateway printed, or one from another admin.");
  const std::string_view origin = page_request.exchange.header("Origin");
  const bool is_own_page =
      origin.empty() || origin == page_request.addressed.origin() || origin == Url::parse(page_request.base).origin();
  const bool is_proven =
      page_request.exchange.method() == "GET" || sha256(page_request.exchange.header("X-Tenon-CSRF")) == sha256(*token);
  // The cookie also goes along when another site, or another port, merely leads the browser here.
  const std::string_view fetch_site = page_request.exchange.header("Sec-Fetch-Site");
  if (!is_own_page || !is_proven || fetch_site == "cross-site" || fetch_site == "same-site") {
    throw refusal(403, "the request is not from the panel's page",
                  "Reload the page. Behind a proxy, set gateway.public_url or gateway.trusted_proxies.");
  }
  return *token;
}

void Panel::serve_api(const PageRequest& page_request, const std::string& csrf_token) {
  const HttpExchange& exchange = page_request.exchange;
  const std::string route = fmt::format("{} {}", exchange.method(), exchange.path());
  sign_ins_.return_to(page_request.base);
  if (route == "GET /api/session") {
    json::Object session;
    session.add("csrf", csrf_token).add("version", version()).add("callback_url", sign_ins_.callback_url());
    return send(exchange, 200, json_type, session.add("allows_commands", allows_commands()).raw());
  }
  if (route == "DELETE /api/session") {
    admins_.dismiss(page_request.cookie);
    return send(exchange, 200, json_type, "{}");
  }
  if (route == "POST /api/invitations") {
    const std::string url = page_request.base + "/login?key=" + admins_.invite(std::chrono::days(1));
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
void Panel::finish_sign_in(const PageRequest& page_request) {
  const std::string_view target = page_request.exchange.target();
  const std::optional<std::string> server =
      admins_.csrf_token_of(page_request.cookie) ? sign_ins_.finish(query_value(target, "state")) : std::nullopt;
  if (!server) {
    return send(page_request.exchange, 403, "text/plain; charset=utf-8",
                "No sign-in of this browser is waiting. Open Tenon's panel as an admin, test the server, and follow "
                "its link.\n");
  }
  try {
    gateway_.host()->login(*server, {.callback = page_request.base + std::string(target)}, panel_options({}));
  } catch (Error& error) {
    if (error.status == Status::auth_required) error.hint = "Test the connection again, and follow its link.";
    sign_ins_.note_failure(*server, error);
  }
  gateway_.refresh();
  redirect(page_request.exchange, "../#servers/" + percent_encoded(*server));
}

std::string Panel::base_for(const Url& addressed) const {
  std::string url = gateway_.settings().public_url;
  return url.empty() ? addressed.origin() : url;
}

// Browsers share a cookie between the ports of a host.
std::string Panel::cookie_name() const { return fmt::format("tenon_admin_{}", port_.load()); }

// Lax, since it has to come along when a provider sends the browser back. With no Path it is for the
// link's folder, and so stays from others behind the same proxy.
std::pair<std::string, std::string> Panel::cookie_header(const PageRequest& page_request,
                                                         const std::string& value) const {
  return {"Set-Cookie",
          fmt::format("{}={}; Max-Age={}; HttpOnly; SameSite=Lax{}", cookie_name(), value,
                      Admins::session_lifetime.count(), page_request.base.starts_with("https:") ? "; Secure" : "")};
}

bool Panel::allows_commands() const {
  const GatewaySettings settings = gateway_.settings();
  const bool is_private = is_on_loopback_ && settings.public_url.empty() && settings.allowed_hosts.empty() &&
                          settings.trusted_proxies.empty();
  return is_private || settings.panel_commands;
}

}  // namespace tenon::panel
