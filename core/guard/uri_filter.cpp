#include "guard/uri_filter.hpp"

#include <algorithm>
#include <tenon/percent_encoding.hpp>
#include <vector>

#include "guard/rules.hpp"
#include "support/strings.hpp"

namespace tenon::guard {
namespace {

/// URL parsers drop some of these, and C strings end at one.
bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return c < ' '; });
}

/// A URI as a server on a file system would take it.
struct ResolvedUri {
  explicit ResolvedUri(std::string_view uri) {
    uri.remove_prefix(std::min(uri.find_first_not_of(' '), uri.size()));
    std::string rest = percent_decoded(uri.substr(0, uri.find_last_not_of(' ') + 1));
    std::ranges::replace(rest, '\\', '/');
    const size_t path = take_origin(rest);
    take_path(std::string_view(rest).substr(path));
  }

  std::string text;
  bool climbs = false;  ///< It had a `..`.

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
      climbs = climbs || segment == "..";
      if (segment == ".." && !segments.empty()) segments.pop_back();
      if (!segment.empty() && segment != "." && segment != "..") segments.push_back(segment);
    }
    text += (is_absolute ? "/" : "") + joined(segments, "/");
  }
};

std::string without_query(const std::string& uri) { return uri.substr(0, uri.find_first_of("?#")); }

bool is_denied_uri(const std::vector<std::string>& globs, const std::string& uri) {
  if (globs.empty()) return false;
  const std::vector<std::string> spellings{uri, percent_decoded(uri), ResolvedUri(uri).text,
                                           ResolvedUri(without_query(uri)).text};
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    // Letter case does not count on the file systems of macOS and Windows.
    const std::string folded_glob = ascii_lower(percent_decoded(glob));
    return std::ranges::any_of(spellings, [&](const std::string& spelling) {
      return matches_glob(glob, spelling) || matches_glob(folded_glob, ascii_lower(spelling));
    });
  });
}

/// Or `*.md` would allow `file:///etc/passwd#.md`.
bool allows_uri(const std::string& glob, const std::string& uri) {
  const std::string judged = glob.find_first_of("?#") == std::string::npos ? without_query(uri) : uri;
  return matches_glob(glob, judged) || matches_glob(glob, percent_decoded(judged));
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
  if (!filter.allow.empty() && (ResolvedUri(uri).climbs || ResolvedUri(without_query(uri)).climbs)) return false;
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
