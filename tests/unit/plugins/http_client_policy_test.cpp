// Headers, credentials, redirects and retries.
#include "http_client_fixture.hpp"

namespace tenon::testing {
namespace {

TEST_F(HttpService, StaticHeadersGoOnlyToTheEndpointsOrigin) {
  ScriptedServer own{reply(200)};
  ScriptedServer other{reply(200)};
  endpoint_url = "http://me:p%40ss@" + own.authority() + "/mcp";
  network = R"({"headers": [["x-KEY", "a  b"], ["user-agent", "mine"], ["Accept", "static"]]})";

  send({.url = own.url("/else"), .headers = {{"accept", "own"}}});
  EXPECT_THAT(own.requests.next(), AllOf(HasSubstr("\r\nx-KEY: a  b\r\n"), HasSubstr("user-agent: mine"),
                                         Not(HasSubstr("tenon/")), HasSubstr("accept: own"), Not(HasSubstr("static")),
                                         HasSubstr("Authorization: Basic bWU6cEBzcw==")));
  EXPECT_EQ(fake.secrets.next(), "bWU6cEBzcw==");
  get(other.url());
  EXPECT_THAT(other.requests.next(), AllOf(Not(HasSubstr("x-KEY")), Not(HasSubstr("Authorization"))));
}

TEST_F(HttpService, AHeaderThatWouldBreakTheRequestIsRefused) {
  ScriptedServer server{reply(200)};
  for (const Pairs& headers :
       {Pairs{{"A", "secret\r\nB: c"}}, Pairs{{"A secret", "b"}}, Pairs{{"content-length", "1"}}}) {
    const Error error = error_from([&] { send({.url = server.url(), .headers = headers}); });
    EXPECT_EQ(error.status, Status::invalid);
    EXPECT_TRUE(error.not_run);
    EXPECT_THAT(error.message, Not(HasSubstr("secret")));
  }
  EXPECT_EQ(server.connections, 0);
}

TEST_F(HttpService, ARedirectWithinTheOriginKeepsMethodBodyAndHeaders) {
  for (const int status : {301, 302, 307, 308}) {
    ScriptedServer server{reply(status, "Location: mcp/\r\n", "moved"), reply(200)};
    const HttpResponse response =
        send({.method = "POST", .url = server.url("/v1/mcp"), .headers = {{"Mcp-Session-Id", "7"}}, .body = "{}"});
    EXPECT_EQ(response.url(), server.url("/v1/mcp/"));
    EXPECT_THAT(server.requests.all().at(1),
                AllOf(StartsWith("POST /v1/mcp/ "), HasSubstr("Mcp-Session-Id: 7"), EndsWith("\r\n\r\n{}")));
  }
}

TEST_F(HttpService, A302ToAnotherPathDoesNotRepeatAPost) {
  ScriptedServer server{reply(302, "Location: /done\r\n"), reply(200)};
  EXPECT_THAT(error_from([&] { post(server.url()); }).message, HasSubstr(server.url("/done")));
  EXPECT_EQ(server.requests.all().size(), 1U);
}

TEST_F(HttpService, A303IsFollowedOnlyByAGetAndCirclesEnd) {
  ScriptedServer server{reply(303, "Location: /again\r\n")};
  EXPECT_EQ(post(server.url()).status(), 303);
  EXPECT_THAT(error_from([&] { get(server.url()); }).message, HasSubstr("5 redirects"));
  EXPECT_EQ(server.requests.all().size(), 7U);
}

TEST_F(HttpService, ARedirectToAnotherOriginIsRefusedAndExplained) {
  ScriptedServer other{reply(200)};
  ScriptedServer server{reply(307, "Location: " + other.url("/mcp?key=secret") + "\r\n")};
  const Error error = error_from([&] { post(server.url()); });
  EXPECT_EQ(error.status, Status::rejected);
  EXPECT_THAT(error.message, AllOf(HasSubstr(other.url("/mcp")), Not(HasSubstr("secret"))));
  EXPECT_EQ(other.connections, 0);
}

TEST_F(HttpService, RetryAfterIsObeyedWhenThatIsSafeAndFits) {
  const auto requests_for = [&](std::string_view method, int status, const std::string& after) {
    ScriptedServer server{reply(status, "Retry-After: " + after + "\r\n")};
    EXPECT_EQ(send({.method = method, .url = server.url()}).status(), status);
    return server.requests.all().size();
  };
  EXPECT_EQ(requests_for("POST", 429, "0"), 4U);
  EXPECT_EQ(requests_for("GET", 503, "Sun, 06 Nov 1994 08:49:37 GMT"), 4U);
  EXPECT_EQ(requests_for("POST", 503, "0"), 1U);
  EXPECT_EQ(requests_for("GET", 429, "30"), 1U);
  EXPECT_EQ(requests_for("GET", 429, "soon"), 1U);

  ScriptedServer server{reply(429, "Retry-After: 1\r\n"), reply(200)};
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(post(server.url()).status(), 200);
  EXPECT_GE(std::chrono::steady_clock::now() - start, 990ms);
}

TEST_F(HttpService, AChallengeRenewsTheCredentialAtMostThreeTimes) {
  static uint64_t current;
  static tenon_status verdict;
  current = 0;
  verdict = TENON_OK;
  authorize = [](void*, tenon_str, tenon_str, tenon_pairs_out out, uint64_t* generation, const tenon_call*) {
    bridge::put(out, {{"Authorization", "Bearer " + std::to_string(*generation = current)}});
    return tenon_status{TENON_OK};
  };
  challenge = [](void*, uint64_t generation, int32_t, const tenon_pair*, size_t, const tenon_call*) {
    current = generation + 1;
    return verdict;
  };
  ScriptedServer server{reply(401), reply(200), reply(403)};
  endpoint_url = server.url();
  network = R"({"headers": [["authorization", "static"]]})";

  EXPECT_EQ(post(server.url()).status(), 200);
  EXPECT_THAT(server.requests.all().at(1), AllOf(HasSubstr("Bearer 1"), Not(HasSubstr("static"))));
  EXPECT_EQ(post(server.url()).status(), 403);
  EXPECT_EQ(server.requests.all().size(), 6U);

  EXPECT_EQ(send({.url = server.url(), .anonymous = true}).status(), 403);
  EXPECT_THAT(server.requests.all().back(), Not(HasSubstr("Bearer")));
  verdict = TENON_UNSUPPORTED;
  EXPECT_EQ(post(server.url()).status(), 403);
  EXPECT_EQ(server.requests.all().size(), 8U);
  verdict = TENON_AUTH_REQUIRED;
  EXPECT_EQ(error_from([&] { post(server.url()); }).status, Status::auth_required);

  ScriptedServer other{reply(401)};
  EXPECT_EQ(get(other.url()).status(), 401);
  EXPECT_THAT(other.requests.next(), Not(HasSubstr("Bearer")));
}

TEST_F(HttpService, AForwardingProxysConnectionIsKeptOnlyIfItSaysSo) {
  ScriptedServer proxy{reply(200), reply(200, "Connection: Keep-Alive\r\n")};
  network = R"({"environment": {"HTTP_PROXY": ")" + proxy.authority() + R"("}})";
  for (int i = 0; i < 3; ++i) post("http://mcp.test/a");
  EXPECT_THAT(proxy.requests.next(), StartsWith("POST http://mcp.test/a "));
  EXPECT_EQ(proxy.connections, 2);
}

TEST_F(HttpService, AnUpgradeThroughAProxyUsesATunnelThatGetsNoneOfTheServersHeaders) {
  ScriptedServer proxy{"HTTP/1.1 200 Connected\r\n\r\n", "HTTP/1.1 101 Switching\r\n\r\n"};
  endpoint_url = "ws://mcp.test/";
  network = R"({"headers": [["Key", "k"]], "environment": {"http_proxy": "u:p@)" + proxy.authority() + R"("}})";
  EXPECT_EQ(send({.url = endpoint_url, .headers = {{"Upgrade", "websocket"}}}).status(), 101);
  EXPECT_THAT(proxy.requests.next(), AllOf(StartsWith("CONNECT mcp.test:80 "),
                                           HasSubstr("Proxy-Authorization: Basic dTpw"), Not(HasSubstr("Key"))));
  EXPECT_THAT(proxy.requests.next(), AllOf(StartsWith("GET / "), HasSubstr("Key: k"), Not(HasSubstr("Proxy-"))));
}

}  // namespace
}  // namespace tenon::testing
