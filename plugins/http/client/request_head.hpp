#pragma once

#include <string>
#include <string_view>
#include <tenon/endpoint.hpp>
#include <vector>

namespace tenon::http::client {

/// A RequestHead builds the request line and the headers of a request. Headers come in layers, the strongest first: a
/// name that an earlier layer has is left out of later ones. Names are borrowed. Anything that could break out of its
/// line throws Status::invalid.
class RequestHead {
 public:
  RequestHead(std::string_view method, std::string_view target);

  void add_layer(std::span<const tenon_pair> headers);
  void add_layer(const Pairs& headers);
  void add_default(std::string_view name, std::string_view value);
  /// Basic credentials from a URL's userinfo, if it has any. `endpoint` is told to mask them.
  void add_basic(std::string_view name, std::string_view userinfo, Endpoint endpoint);

  /// Adds the last defaults, and leaves room for `spare` more bytes.
  std::string finish(std::string_view host, size_t body_size, size_t spare) &&;

 private:
  void add(std::string_view name, std::string_view value, size_t stronger);

  bool expects_body_;
  std::string text_;
  std::vector<std::string_view> names_;
};

}  // namespace tenon::http::client
