#include "panel/web.hpp"

#include <fmt/core.h>

#include <tenon/percent_encoding.hpp>
#include <tenon/text.hpp>

namespace tenon::panel {
namespace {

struct PageFile {
  std::string_view folder;
  std::string_view name;
  std::string_view text;
};

constexpr auto page_files = std::to_array<PageFile>({
#include "panel_page.inc"
});

std::vector<std::string_view> split_at(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find(separator, start), text.size());
    parts.push_back(text.substr(start, end - start));
  }
  return parts;
}

std::string_view value_among(std::string_view pairs, char separator, std::string_view name) {
  for (std::string_view pair : split_at(pairs, separator)) {
    if (pair.starts_with(' ')) pair.remove_prefix(1);
    if (pair.starts_with(name) && pair.substr(name.size()).starts_with('=')) return pair.substr(name.size() + 1);
  }
  return {};
}

int status_of_failure(const Error& error) {
  if (error.http_status != 0 && error.stage == Stage::unknown) return error.http_status;  // the panel's own
  switch (error.status) {
    case Status::invalid: return 400;
    case Status::denied:
    case Status::untrusted: return 403;
    case Status::not_found: return 404;
    case Status::internal: return 500;
    default: return error.status == Status::rejected && error.server.empty() ? 409 : 502;
  }
}

std::string_view media_type_of(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

}  // namespace

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    encoded += byte < 0x80 && std::isalnum(byte) != 0 ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

std::vector<std::string> path_segments(std::string_view path) {
  std::vector<std::string> segments;
  for (const std::string_view part : split_at(path.substr(path.starts_with('/') ? 1 : 0), '/'))
    segments.push_back(printable(percent_decoded(part)));
  return segments;
}

std::string query_value(std::string_view target, std::string_view name) {
  const size_t mark = target.find('?');
  std::string value(mark == std::string_view::npos ? "" : value_among(target.substr(mark + 1), '&', name));
  std::replace(value.begin(), value.end(), '+', ' ');
  return printable(percent_decoded(value));
}

std::string_view cookie_value(std::string_view header, std::string_view name) { return value_among(header, ';', name); }

void send(const HttpExchange& exchange, int status, std::string_view type, std::string_view body, Pairs headers) {
  headers.insert(headers.end(),
                 {{"Content-Type", std::string(type)},
                  {"Content-Security-Policy",
                   "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
                   "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
                  {"Cross-Origin-Opener-Policy", "same-origin"},
                  {"Cross-Origin-Resource-Policy", "same-origin"},
                  {"Referrer-Policy", "same-origin"},
                  {"X-Content-Type-Options", "nosniff"},
                  {"Cache-Control", "no-store"}});
  exchange.respond(status, headers, body);
}

void redirect(const HttpExchange& exchange, std::string location, Pairs headers) {
  headers.emplace_back("Location", std::move(location));
  send(exchange, 303, "text/plain", {}, std::move(headers));
}

json::Object describe(const Error& error) {
  return json::Object().add("message", printable(error.message)).add("hint", printable(error.hint));
}

void send_failure(const HttpExchange& exchange, const Error& error) {
  const bool names_a_field = error.stage == Stage::unknown && !error.detail.empty();
  send(exchange, status_of_failure(error), "application/json",
       json::Object().add("error", describe(error).add_if(names_a_field, "field", error.detail)).raw());
}

bool send_page_file(const HttpExchange& exchange, std::string_view path) {
  for (const PageFile& file : page_files) {
    if (path != (file.name == "index.html" ? "/" : "/assets/" + std::string(file.name))) continue;
    send(exchange, 200, media_type_of(file.name), file.text);
    return true;
  }
  return false;
}

}  // namespace tenon::panel
