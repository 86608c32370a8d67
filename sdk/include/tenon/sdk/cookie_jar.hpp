// Cookies, by which load balancers keep a client on the node that has its session.
#pragma once

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <iomanip>
#include <locale>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <tenon/mutex.hpp>
#include <tenon/sdk/configured_header.hpp>
#include <tenon/services/http_client.hpp>
#include <tenon/url.hpp>
#include <utility>
#include <vector>

namespace tenon::sdk {

/// A Cookie is one HTTP cookie, as in RFC 6265, except that it belongs to one origin whatever its Domain says.
struct Cookie {
  using Time = std::chrono::sys_seconds;

  /// From a Set-Cookie header that `from` sent at `now`. Nothing if it could not be sent back.
  static std::optional<Cookie> parse(std::string_view header, const Url& from, Time now) {
    constexpr size_t max_bytes = 4096;
    if (header.size() > max_bytes || !is_header_value(header)) return std::nullopt;
    const bool has_value = header.find('=') < header.find(';');
    const auto [name, value] = take_pair(header);
    if (!has_value || name.empty()) return std::nullopt;

    const std::string_view folder = from.path().substr(0, std::max<size_t>(from.path().rfind('/'), 1));
    Cookie cookie{std::string(name), std::string(value), from.origin(), std::string(folder)};
    std::optional<Time> by_age;
    while (!header.empty()) {
      const auto [attribute, setting] = take_pair(header);
      if (equal_ignoring_case(attribute, "Path") && setting.starts_with('/')) cookie.path = setting;
      if (equal_ignoring_case(attribute, "Secure") && !from.secure() && !from.is_loopback()) return std::nullopt;
      if (equal_ignoring_case(attribute, "Expires")) cookie.expiry = read_date(setting);
      if (equal_ignoring_case(attribute, "Max-Age")) by_age = read_age(setting, now);
    }
    if (by_age) cookie.expiry = by_age;
    return cookie;
  }

  /// Takes `name=value` and its semicolon off the front of `list`.
  static std::pair<std::string_view, std::string_view> take_pair(std::string_view& list) {
    const std::string_view pair = list.substr(0, list.find(';'));
    list.remove_prefix(std::min(pair.size() + 1, list.size()));
    const size_t sign = pair.find('=');
    return {trimmed(pair.substr(0, sign)), sign == std::string_view::npos ? "" : trimmed(pair.substr(sign + 1))};
  }

  bool has_expired(Time now) const { return expiry && *expiry <= now; }

  bool is_for(const Url& url) const {
    const std::string_view wanted = url.path();
    const bool is_within =
        wanted.starts_with(path) && (wanted == path || path.ends_with('/') || wanted[path.size()] == '/');
    return (is_within || entry_path == wanted) && url.origin() == origin;
  }

  std::string name;
  std::string value;
  std::string origin;
  std::string path;
  std::optional<Time> expiry = std::nullopt;
  std::optional<std::string> entry_path =
      std::nullopt;  ///< One that is known to lead into `path`, perhaps by a redirect.

 private:
  static std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t") + 1);
  }

  static std::optional<Time> read_age(std::string_view text, Time now) {
    int32_t seconds = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), seconds).ec != std::errc()) return std::nullopt;
    return now + std::chrono::seconds(seconds);
  }

  /// "Thu, 01 Jan 1970 00:00:00 GMT", or the older form with dashes, whose year may have two digits.
  static std::optional<Time> read_date(std::string_view text) {
    std::string date(text.substr(text.find(',') + 1));
    std::replace(date.begin(), date.end(), '-', ' ');
    std::istringstream input(date);
    input.imbue(std::locale::classic());
    std::tm parts{};
    int year = 0;
    input >> std::get_time(&parts, "%d %b") >> year >> std::get_time(&parts, "%H:%M:%S");
    if (!input || year < 0 || year > 9999) return std::nullopt;
    if (year < 100) year += year < 70 ? 2000 : 1900;
    const std::chrono::sys_days day = std::chrono::year(year) / (parts.tm_mon + 1) / parts.tm_mday;
    return day + std::chrono::hours(parts.tm_hour) + std::chrono::minutes(parts.tm_min) +
           std::chrono::seconds(parts.tm_sec);
  }
};

/// A CookieJar keeps the cookies of one connection, in memory only. It is thread-safe.
class CookieJar {
 public:
  static constexpr size_t max_cookies = 50;

  /// HttpClient::send, with the cookies that are for the request's URL. Those that the response sets are kept.
  HttpResponse send(const HttpClient& client, Endpoint endpoint, HttpRequest request, Call call) {
    if (std::string header = header_for(request.url, endpoint); !header.empty()) {
      request.headers.emplace_back("Cookie", std::move(header));
    }
    HttpResponse response = client.send(endpoint, request, call);
    if (!response.ok()) conceal_all(endpoint);
    if (!response.header("Set-Cookie").empty()) keep_all(response, request.url, endpoint);
    return response;
  }

 private:
  struct Kept {
    Cookie cookie;
    size_t changes = 0;
  };

  static Cookie::Time now() { return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()); }

  static bool has_cookie(std::string_view header, std::string_view name) {
    while (!header.empty()) {
      if (Cookie::take_pair(header).first == name) return true;
    }
    return false;
  }

  /// A short value, such as "true", turns up by chance, so it is masked only together with its name.
  static void conceal(const Cookie& cookie, Endpoint endpoint) {
    constexpr size_t shortest_distinct_value = 8;
    endpoint.conceal(cookie.value.size() >= shortest_distinct_value ? cookie.value : cookie.name + '=' + cookie.value);
  }

  [[gnu::noinline]] std::string header_for(std::string_view address, Endpoint endpoint) const {
    const MutexLock lock(mutex_);
    if (kept_.empty()) return {};
    const Url url = Url::parse(address);
    // The jar's header replaces the entry's, so it has to include it.
    const bool is_own_origin = !endpoint.url().empty() && Url::parse(endpoint.url()).same_origin(url);
    const std::string configured = is_own_origin ? configured_header(endpoint, "Cookie") : "";
    std::string header = configured;
    for (const Kept& kept : kept_) {
      const Cookie& cookie = kept.cookie;
      if (cookie.has_expired(now()) || !cookie.is_for(url) || has_cookie(configured, cookie.name)) continue;
      header += (header.empty() ? "" : "; ") + cookie.name + '=' + cookie.value;
    }
    return header;
  }

  [[gnu::noinline]] void keep_all(const HttpResponse& response, std::string_view asked_for, Endpoint endpoint) {
    const Url from = Url::parse(response.url());
    const Url asked = Url::parse(asked_for);
    for (const auto& [name, value] : response.headers()) {
      if (!equal_ignoring_case(name, "Set-Cookie")) continue;
      std::optional<Cookie> cookie = Cookie::parse(value, from, now());
      if (!cookie) continue;
      // A redirect is followed with the first request's headers, so that one has to carry the cookie.
      if (asked.same_origin(from) && cookie->is_for(from)) cookie->entry_path = asked.path();
      keep(std::move(*cookie), endpoint);
    }
  }

  void keep(Cookie cookie, Endpoint endpoint) {
    // Some balancers give a new value with every response, and the host masks only so many secrets.
    constexpr size_t max_concealed_changes = 16;
    const MutexLock lock(mutex_);
    const auto known = std::find_if(kept_.begin(), kept_.end(), [&](const Kept& kept) {
      return kept.cookie.name == cookie.name && kept.cookie.path == cookie.path && kept.cookie.origin == cookie.origin;
    });
    size_t changes = 0;
    if (known != kept_.end()) {
      changes = known->changes + (known->cookie.value == cookie.value ? 0 : 1);
      kept_.erase(known);
    }
    if (cookie.has_expired(now())) return;
    if (changes <= max_concealed_changes) conceal(cookie, endpoint);
    if (kept_.size() == max_cookies) kept_.erase(kept_.begin());
    kept_.push_back({std::move(cookie), changes});
  }

  /// A refusal may quote the request's headers.
  void conceal_all(Endpoint endpoint) const {
    const MutexLock lock(mutex_);
    for (const Kept& kept : kept_) conceal(kept.cookie, endpoint);
  }

  mutable Mutex mutex_;
  std::vector<Kept> kept_ TENON_GUARDED_BY(mutex_);  // the one that was set longest ago comes first
};

}  // namespace tenon::sdk
