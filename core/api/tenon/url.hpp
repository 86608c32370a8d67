// Absolute URLs with a host, such as those of HTTP and WebSocket.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <tenon/error.hpp>

namespace tenon {

/// A parsed URL. Nothing is decoded, so a server gets the target that the user wrote. A fragment is dropped.
struct Url {
  std::string scheme;    ///< In lower case.
  std::string userinfo;  ///< Without its `@`.
  std::string host;      ///< In lower case. An IPv6 address has no brackets.
  uint16_t port = 0;     ///< The scheme's default if none was written.
  std::string target;    ///< The path and query. Starts with `/`; spaces and bytes past ASCII are percent-encoded.

  /// Throws Status::invalid. The message does not quote `text`, which may hold a secret.
  static Url parse(std::string_view text) {
    if (std::any_of(text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c == 0x7f; })) {
      throw malformed("it holds a control character");
    }
    text = text.substr(0, text.find('#'));
    const size_t colon = scheme_length(text);
    if (colon == 0 || !text.substr(colon).starts_with("://"))
      throw malformed("it does not start with a scheme and ://");
    Url url;
    url.scheme = lowered(text.substr(0, colon));
    text.remove_prefix(colon + 3);
    const size_t end = std::min(text.find_first_of("/?"), text.size());
    url.read_authority(text.substr(0, end));
    url.target = encoded(text.substr(end));
    if (!url.target.starts_with('/')) url.target.insert(0, 1, '/');
    return url;
  }

  /// Where `reference` leads from here, by RFC 3986, 5.2. Throws as parse() does.
  Url resolve(std::string_view reference) const {
    reference = reference.substr(0, reference.find('#'));
    if (reference.empty()) return *this;
    std::string base;
    if (reference.starts_with("//")) {
      base = scheme + ':';
    } else if (scheme_length(reference) == 0) {
      base = scheme + "://" + userinfo + '@' + authority();
      if (reference[0] == '?') return parse(base.append(path()).append(reference));
      if (reference[0] != '/') base += path().substr(0, path().rfind('/') + 1);
    }
    Url url = parse(base.append(reference));
    url.target.replace(0, url.path().size(), without_dot_segments(url.path()));
    return url;
  }

  std::string_view path() const { return std::string_view(target).substr(0, target.find('?')); }
  bool secure() const { return scheme == "https" || scheme == "wss"; }
  /// Whether it is http, https, ws or wss.
  bool is_web() const { return secure() || scheme == "http" || scheme == "ws"; }

  /// ws and wss count as http and https.
  bool same_origin(const Url& other) const {
    const bool alike = is_web() && other.is_web() ? secure() == other.secure() : scheme == other.scheme;
    return alike && port == other.port && host == other.host;
  }

  /// Judged by the host as written, with no look-up.
  bool is_loopback() const {
    if (host == "localhost" || host.ends_with(".localhost") || host == "::1") return true;
    if (!host.starts_with("127.") || std::count(host.begin(), host.end(), '.') != 3) return false;
    // With a part that is no byte it would be a name, which anyone could resolve.
    for (size_t dot = 3; dot != std::string::npos; dot = host.find('.', dot + 1)) {
      uint8_t part = 0;
      const char* end = host.data() + std::min(host.find('.', dot + 1), host.size());
      const auto [stop, error] = std::from_chars(host.data() + dot + 1, end, part);
      if (error != std::errc() || stop != end) return false;
    }
    return true;
  }

  std::string host_and_port() const { return bracketed_host() + ':' + std::to_string(port); }
  /// As in a Host header: a default port is left out.
  std::string authority() const { return port == default_port() ? bracketed_host() : host_and_port(); }
  std::string origin() const { return scheme + "://" + authority(); }
  /// All but the userinfo.
  std::string text() const { return origin() + target; }
  /// For messages: no userinfo and no query, since either may hold a secret.
  std::string display() const { return origin().append(path()); }

  bool operator==(const Url&) const = default;

 private:
  static Error malformed(std::string_view why) {
    return {Status::invalid, "the URL is not valid: " + std::string(why), "Write it as https://host/path."};
  }

  static std::string lowered(std::string_view text) {
    std::string lower(text);
    for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return lower;
  }

  /// 0 if `text` does not start with a scheme and a colon.
  static size_t scheme_length(std::string_view text) {
    for (size_t at = 0; at < text.size(); ++at) {
      const char c = text[at];
      if (c == ':') return at;
      const bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
      const bool may_follow = (c >= '0' && c <= '9') || c == '+' || c == '-' || c == '.';
      if (!letter && (at == 0 || !may_follow)) break;
    }
    return 0;
  }

  static std::string encoded(std::string_view text) {
    constexpr std::string_view hex = "0123456789ABCDEF";
    std::string out;
    out.reserve(text.size());
    for (const char c : text) {
      const auto byte = static_cast<unsigned char>(c);
      if (byte > ' ' && byte < 0x80) {
        out += c;
      } else {
        out += {'%', hex[byte / 16], hex[byte % 16]};
      }
    }
    return out;
  }

  static std::string without_dot_segments(std::string_view path) {
    std::string out;
    while (!path.empty()) {
      const std::string_view segment = path.substr(0, path.find('/', 1));
      path.remove_prefix(segment.size());
      if (segment == "/.." && !out.empty()) out.erase(out.rfind('/'));
      if (segment != "/." && segment != "/..") {
        out += segment;
      } else if (path.empty()) {
        out += '/';
      }
    }
    return out;
  }

  uint16_t default_port() const {
    if (!is_web()) return 0;
    return secure() ? 443 : 80;
  }

  std::string bracketed_host() const { return host.find(':') == std::string::npos ? host : '[' + host + ']'; }

  void read_authority(std::string_view text) {
    // Browsers read it as a slash, so they would see another host.
    if (text.find('\\') != std::string_view::npos) throw malformed("it has a backslash before its path");
    if (const size_t at = text.rfind('@'); at != std::string_view::npos) {
      userinfo = text.substr(0, at);
      text.remove_prefix(at + 1);
    }
    const bool bracketed = text.starts_with('[');
    const size_t end = text.find(bracketed ? ']' : ':');
    if (bracketed && end == std::string_view::npos) throw malformed("its IPv6 address has no closing bracket");
    host = lowered(bracketed ? text.substr(1, end - 1) : text.substr(0, end));
    text.remove_prefix(bracketed ? end + 1 : host.size());
    if (host.empty()) throw malformed("it names no host");
    const char* allowed = bracketed ? "0123456789abcdef:." : "abcdefghijklmnopqrstuvwxyz0123456789.-_";
    if (host.find_first_not_of(allowed) != std::string::npos || (bracketed && host.find(':') == std::string::npos)) {
      throw malformed("its host is neither an ASCII name nor an address");
    }
    port = default_port();
    if (text.empty() || text == ":") return;
    const auto [stop, error] = std::from_chars(text.data() + 1, text.data() + text.size(), port);
    if (text[0] != ':' || error != std::errc() || stop != text.data() + text.size() || port == 0) {
      throw malformed("its port is not a number from 1 to 65535");
    }
  }
};

}  // namespace tenon
