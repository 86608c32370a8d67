// The panel's side of HTTP: targets, cookies, and answers that a browser can't be made to misuse.
#pragma once

#include <tenon/services/http_server.hpp>

namespace tenon::panel {

std::string percent_encoded(std::string_view text);

/// The parts between slashes, decoded.
std::vector<std::string> path_segments(std::string_view path);

/// These two are empty if there is none.
std::string query_value(std::string_view target, std::string_view name);
std::string_view cookie_value(std::string_view header, std::string_view name);

void send(const HttpExchange& exchange, int status, std::string_view type, std::string_view body, Pairs headers = {});
void redirect(const HttpExchange& exchange, std::string location, Pairs headers = {});

/// `{message, hint}`, which may be added to.
json::Object describe(const Error& error);
void send_failure(const HttpExchange& exchange, const Error& error);

/// Serves one of the page's files. False if `path` is none.
bool send_page_file(const HttpExchange& exchange, std::string_view path);

}  // namespace tenon::panel
