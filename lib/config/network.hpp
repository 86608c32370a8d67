// The keys that say how a URL is reached.
#pragma once

#include "config/config.hpp"
#include "config/node.hpp"
#include "config/variables.hpp"

namespace tenon::config {

Pairs read_headers(const Entry& entry);
Tls read_tls(const Entry& entry);
Auth read_auth(const Entry& entry);

/// `written` with its variables expanded and its paths made absolute from `folder`.
Tls resolve_tls(Tls written, Variables& variables, const Environment& environment, const std::filesystem::path& folder);

/// `under`, with each setting that `over` has replaced.
Tls lay_over(Tls under, const Tls& over);

/// As tenon_endpoint's `network`.
std::string network_json(const Server& entry, const Pairs& headers, const Tls& tls, const Environment& environment);

}  // namespace tenon::config
