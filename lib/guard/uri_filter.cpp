#include "guard/uri_filter.hpp"

#include <algorithm>
#include <array>
#include <tenon/percent_encoding.hpp>
#include <vector>

#include "base/strings.hpp"
#include "guard/rules.hpp"
#include "os/text.hpp"

namespace tenon::guard {
namespace {

/// URL parsers drop some of these, and C strings end at one.
bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return c < ' '; });
}

/// A ResolvedUri is a URI normalised as a server that maps it to a file system would read it.
struct ResolvedUri {
  explicit ResolvedUri(std::string_view uri) {
    uri.remove_prefix(std::min(uri.find_first_not_of(' '), uri.size()));
    std::string rest = percent_decoded(uri.substr(0, uri.find_last_not_of(' ') + 1));
    std::ranges::replace(rest, '\\', '/');
    const size_t path = take_origin(rest);
    take_path(std::string_view(rest).substr(path));
  }

  std::string text;
  bool has_parent_segment = false;  ///< It has a `..`.

 private:
  /// Returns where the path starts.
  size_t take_origin(const std::string& uri) {
    const size_t colon = uri.find_first_of(":/");
    if (colon == std::string::npos || uri[colon] != ':') return 0;
    const bool has_host = uri.compare(colon + 1, 2, "//") == 0;
    const size_t path = has_host ? std::min(uri.find('/', colon + 3), uri.size()) : colon + 1;
    text = ascii_lower(uri.substr(0, path));
    // Many servers ignore a file URI's host.
    if (text.starts_with("file:")) text = "file://";
    return path;
  }

  void take_path(std::string_view path) {
    const bool is_absolute = path.starts_with('/') || text == "file://";
    std::vector<std::string_view> segments;
    while (!path.empty()) {
      const std::string_view segment = path.substr(0, path.find('/'));
      path.remove_prefix(std::min(segment.size() + 1, path.size()));
      has_parent_segment = has_parent_segment || segment == "..";
      if (!segment.empty() && segment != ".") segments.push_back(segment);
    }
    text += (is_absolute ? "/" : "") + joined(segments, "/");
  }
};

std::string without_query(const std::string& uri) { return uri.substr(0, uri.find_first_of("?#")); }

/// Empty for a scheme that the URL standard does not know.
std::string_view default_port_of(std::string_view scheme) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> ports{
      {{"http", "80"}, {"https", "443"}, {"ws", "80"}, {"wss", "443"}, {"ftp", "21"}}};
  for (const auto& [known, port] : ports) {
    if (known == scheme) return port;
  }
  return {};
}

/// Without the user, and with the port in its shortest form.
std::string plain_authority(std::string_view authority, std::string_view default_port) {
  authority.remove_prefix(authority.rfind('@') + 1);
  const size_t colon = authority.ends_with(']') ? authority.size() : std::min(authority.rfind(':'), authority.size());
  std::string_view host = authority.substr(0, colon);
  if (host.ends_with('.')) host.remove_suffix(1);
  const std::string_view port = authority.substr(std::min(authority.find_first_not_of(":0", colon), authority.size()));
  return std::string(host).append(port.empty() || port == default_port ? "" : ":" + std::string(port));
}

/// A URI as a server that has a URL parser would take it.
std::string as_parsed_url(std::string uri) {
  uri.erase(uri.find_last_not_of(' ') + 1).erase(0, uri.find_first_not_of(' '));
  const size_t colon = uri.find(':');
  if (colon == std::string::npos) return uri;
  const std::string scheme = ascii_lower(uri.substr(0, colon));
  const std::string_view default_port = default_port_of(scheme);
  const bool is_web = !default_port.empty();
  if (!is_web && uri.compare(colon, 3, "://") != 0) return uri;
  const size_t start = is_web ? std::min(uri.find_first_not_of("/\\", colon + 1), uri.size()) : colon + 3;
  const size_t end = std::min(uri.find_first_of(is_web ? "/\\?#" : "/?#", start), uri.size());
  const std::string authority = plain_authority(std::string_view(uri).substr(start, end - start), default_port);
  return scheme + "://" + authority + (is_web ? "/" : "") + uri.substr(end);
}

bool is_denied_uri(const std::vector<std::string>& globs, const std::string& uri) {
  if (globs.empty()) return false;
  std::vector<std::string> spellings{uri, percent_decoded(uri)};
  for (const std::string& whole : {uri, as_parsed_url(uri)}) {
    spellings.push_back(ResolvedUri(whole).text);
    spellings.push_back(ResolvedUri(without_query(whole)).text);
  }
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    // Letter case does not count on the file systems of macOS and Windows.
    const std::string folded_glob = ascii_lower(percent_decoded(glob));
    return std::ranges::any_of(spellings, [&](const std::string& spelling) {
      return os::matches_glob(glob, spelling) || os::matches_glob(folded_glob, ascii_lower(spelling));
    });
  });
}

/// Ignores the query and fragment unless the glob has one. Otherwise `*.md` would allow `file:///etc/passwd#.md`.
bool allows_uri(const std::string& glob, const std::string& uri) {
  const std::string compared = glob.find_first_of("?#") == std::string::npos ? without_query(uri) : uri;
  return os::matches_glob(glob, compared) || os::matches_glob(glob, percent_decoded(compared));
}

bool may_allow_uri(const std::string& glob, const std::string& partial_uri) {
  const std::string glob_start = percent_decoded(glob.substr(0, glob.find_first_of("*?[\\")));
  const std::string uri_start = percent_decoded(partial_uri.substr(0, partial_uri.find('{')));
  return uri_start.starts_with(glob_start) || glob_start.starts_with(uri_start);
}

bool passes_with(const config::Filter& filter, const std::string& uri,
                 bool (*allows)(const std::string& glob, const std::string& uri)) {
  if (filter.empty()) return true;
  if (has_control_character(percent_decoded(uri)) || is_denied_uri(filter.deny, uri)) return false;
  // Servers differ in where `..` leads: `a//../b` is `a/b` to a URL parser, and `b` to a file system.
  if (ResolvedUri(uri).has_parent_segment || ResolvedUri(without_query(uri)).has_parent_segment) return false;
  return std::ranges::all_of(filter.allow, [&](const std::vector<std::string>& globs) {
    return std::ranges::any_of(globs, [&](const std::string& glob) { return allows(glob, uri); });
  });
}

}  // namespace

bool passes_uri_filter(const config::Filter& filter, const std::string& uri) {
  return passes_with(filter, uri, &allows_uri);
}

bool may_pass_uri_filter(const config::Filter& filter, const std::string& partial_uri) {
  return passes_with(filter, partial_uri, &may_allow_uri);
}

}  // namespace tenon::guard
