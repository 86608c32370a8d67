#include "metadata_search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "addresses.hpp"

namespace tenon::oauth {
namespace {

/// Where the HTTP client was told to go and would not, or an empty text.
std::string foreign_redirect_of(const Error& error) {
  return error.status == Status::rejected && error.http_status / 100 == 3 ? error.detail : "";
}

}  // namespace

Reply MetadataSearch::get(std::string url) {
  constexpr int max_redirects = 5;
  for (int redirects = 0;; ++redirects) {
    try {
      return context_.fetch({"GET", url, {}, {}}, call_);
    } catch (const Error& error) {
      std::string next = foreign_redirect_of(error);
      if (!is_safe_url(next) || redirects == max_redirects) throw;
      url = std::move(next);
      // A site may send every path that it does not know to its home page, and that says nothing.
      met_fault_ = met_fault_ || url.find("/.well-known/") != std::string::npos;
    }
  }
}

std::string MetadataSearch::first_with(Keys keys, const std::vector<std::string>& urls) {
  const bool had_met_fault = met_fault_;
  for (const std::string& url : urls) {
    try {
      Reply reply = get(url);
      if (reply.ok() && std::ranges::any_of(keys, [&](std::string_view key) { return reply[key].exists(); })) {
        met_fault_ = had_met_fault;
        return std::move(reply.body);
      }
      if (reply.status >= 500 || reply.status == 429) met_fault_ = is_temporary_ = true;
      note(url, reply.ok() ? fmt::format("no `{}`", *keys.begin()) : fmt::format("HTTP {}", reply.status));
    } catch (const Error& error) {
      // A site may answer a path that it does not know with a large page, a circle of redirects or a hang-up.
      const Status status = error.status;
      if (status == Status::unavailable) {
        met_fault_ = true;
        network_fault_ = error;
      } else if (status != Status::rejected && status != Status::too_large && status != Status::protocol) {
        throw;
      }
      met_fault_ = met_fault_ || foreign_redirect_of(error).find("/.well-known/") != std::string::npos;
      note(url, error.message);
    }
  }
  return {};
}

std::string MetadataSearch::of_issuer(const std::string& issuer) {
  return first_with({"token_endpoint"}, issuer_metadata_urls(safe_url(issuer, "the authorization server")));
}

Error MetadataSearch::failure() const {
  if (network_fault_) return *network_fault_;
  return {Status::auth_required, "found no authorization server metadata; tried " + tried_,
          is_temporary_ ? "Try again later."
                        : "Check the server's `url`, and that it signs in with OAuth. If you know its provider, set "
                          "`auth.issuer`."};
}

void MetadataSearch::note(const std::string& url, const std::string& outcome) {
  tried_ += fmt::format("{}{} ({})", tried_.empty() ? "" : ", ", Url::parse(url).display(), outcome);
}

}  // namespace tenon::oauth
