#include "client/service.hpp"

#include "client/fetch.hpp"

namespace tenon::http::client {
namespace {

struct ClientService {
  static tenon_status send(void* ctx, const tenon_endpoint* abi, const tenon_http_request* request,
                           const tenon_http_response** published, const tenon_call* call) {
    return bridge::guard(call, [&] {
      ClientService& self = *static_cast<ClientService*>(ctx);
      const Endpoint endpoint(abi);
      const std::shared_ptr<const Profile> profile = self.profiles.of(endpoint);
      Fetch fetch(self.pool, *profile, endpoint, *request, Call(call));
      std::unique_ptr<Response> response = fetch.run();
      *published = response->publish(fetch.url());
      std::ignore = response.release();  // until close
    });
  }

  static tenon_status read(void* body, tenon_str* bytes, const tenon_call* call) {
    return bridge::guard(call, [&] { *bytes = bridge::to_abi(static_cast<Response*>(body)->read(Call(call))); });
  }

  static tenon_status write(void* body, tenon_str bytes, const tenon_call* call) {
    return bridge::guard(call, [&] { static_cast<Response*>(body)->write(bridge::from_abi(bytes), Call(call)); });
  }

  static void close(void* body) { delete static_cast<Response*>(body); }

  Profiles profiles;
  Pool pool;
  tenon_http_client table{sizeof(tenon_http_client), this, &send, &read, &write, &close};
};

}  // namespace

std::shared_ptr<const tenon_http_client> make_service() {
  const auto service = std::make_shared<ClientService>();
  return {service, &service->table};
}

}  // namespace tenon::http::client
