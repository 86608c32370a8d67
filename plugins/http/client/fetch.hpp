#pragma once

#include <tenon/auth_provider.hpp>

#include "client/profile.hpp"
#include "client/response.hpp"
#include "client/route.hpp"

namespace tenon::http::client {

/// One `send` of the service: as many requests as redirects, challenges and Retry-After call for.
class Fetch {
 public:
  Fetch(Pool& pool, const Profile& profile, Endpoint endpoint, const tenon_http_request& request, Call call);

  /// The final response, whose head has come.
  std::unique_ptr<Response> run();

  /// Where that response came from.
  std::string url() const;

 private:
  void read_urls();
  std::unique_ptr<Response> run_to_final();
  std::unique_ptr<Response> request_once();
  std::string head_text(const Route& route, size_t spare) const;

  bool is_safe() const { return method_ == "GET" || method_ == "HEAD"; }
  void authorize();
  bool follow_redirect(const ResponseHead& head);
  bool answer_challenge(const ResponseHead& head);
  std::optional<Millis> pause_before_retry(const ResponseHead& head);

  Pool& pool_;
  const Profile& profile_;
  Endpoint endpoint_;
  const tenon_http_request& request_;
  Call call_;
  std::string_view method_;

  Url url_;
  bool to_endpoint_ = false;  // to its origin, that is
  bool uses_auth_ = false;
  Credentials credentials_;
  bool reached_server_ = false;
  int redirects_ = 0;
  int challenges_ = 0;
  int pauses_ = 0;
};

}  // namespace tenon::http::client
