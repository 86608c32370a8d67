// Functions that build the URLs of OAuth metadata, and decide which URLs are safe to use.
#pragma once

#include <string>
#include <string_view>
#include <tenon/url.hpp>
#include <vector>

namespace tenon::oauth {

/// The URLs that may hold the metadata, in the order in which to try them.
std::vector<std::string> resource_metadata_urls(const Url& server);
std::vector<std::string> issuer_metadata_urls(const Url& issuer);

/// How a server is named in `resource` when it has no metadata to say.
std::string canonical_resource(const Url& server);

/// Whether `resource` names the server, or a part of its site that holds it.
bool resource_covers(std::string_view resource, const Url& server);

/// Whether two issuers have their metadata in the same place: they may differ in a last slash.
bool is_same_issuer(std::string_view a, std::string_view b);

/// Whether `address` is https, or http on loopback.
bool is_safe_url(std::string_view address);

/// Parses `address`. Throws Status::auth_required, naming `role`, unless is_safe_url() holds for it.
Url safe_url(std::string_view address, std::string_view role);

}  // namespace tenon::oauth
