// x-mcp-header: the rules of revision 2026-07-28, and a server that checks the headers.
#include <tenon/mcp/header_params.hpp>

#include "support/host_fixture.hpp"
#include "support/sdk_server.hpp"

namespace tenon::mcp {
namespace {

using testing::error_from;
using ::testing::HasSubstr;

std::vector<HeaderParam> params_in(const std::string& schema) { return header_params_of(json::View(schema)); }

std::string schema_with(const std::string& property) { return R"({"properties":{"p":)" + property + "}}"; }

std::string why_refused(const std::string& schema) {
  const Error error = error_from([&] { params_in(schema); });
  EXPECT_EQ(error.status, Status::protocol);
  return error.message;
}

TEST(HeaderParams, AreFoundAlongChainsOfProperties) {
  const auto found = params_in(R"({"type": "object", "properties": {
    "query": {"type": "string"},
    "region": {"type": ["string", "null"], "x-mcp-header": "Region"},
    "properties": {"properties": {"items": {"type": "integer", "x-mcp-header": "!#$%&'*+-.^_`|~09"}}},
    "dry": {"x-mcp-header": "Dry-Run", "type": "boolean"}}})");
  using Found = std::vector<std::pair<std::string, std::vector<std::string>>>;
  Found seen;
  for (const HeaderParam& param : found) seen.emplace_back(param.name, param.path);
  EXPECT_EQ(seen,
            (Found{{"Region", {"region"}}, {"!#$%&'*+-.^_`|~09", {"properties", "items"}}, {"Dry-Run", {"dry"}}}));
}

TEST(HeaderParams, TheWordIsNoAnnotationInDataOrAsAName) {
  for (const char* schema : {
           "{}",
           "true",
           R"({"description":"x-mcp-header"})",
           R"({"required":["x-mcp-header"],"properties":{"x-mcp-header":{"type":"string"}}})",
           R"({"$defs":{"x-mcp-header":{"type":"string"}}})",
           R"({"dependentRequired":{"x-mcp-header":["p"]}})",
           R"({"properties":{"p":{"default":{"x-mcp-header":""},"const":{"x-mcp-header":""}}}})",
           R"({"properties":{"p":{"enum":[{"x-mcp-header":""}],"examples":[{"x-mcp-header":""}]}}})",
       }) {
    SCOPED_TRACE(schema);
    EXPECT_NO_THROW(EXPECT_TRUE(params_in(schema).empty()));
  }
}

TEST(HeaderParams, ANameMustBeAToken) {
  for (const std::string name : {R"("")", R"("My Region")", R"("a:b")", R"("a\r\nb")", R"("a\tb")", R"("a\u0000")",
                                 R"("Région")", R"x("(a)")x", "42", "true", "null", R"(["a"])"}) {
    SCOPED_TRACE(name);
    EXPECT_THAT(why_refused(schema_with(R"({"type":"string","x-mcp-header":)" + name + '}')),
                HasSubstr("is no header name"));
  }
}

TEST(HeaderParams, ANameComesOnceInAnyLetterCaseAtAnyDepth) {
  EXPECT_THAT(why_refused(R"({"properties": {"a": {"type": "string", "x-mcp-header": "Region"},
                              "b": {"properties": {"c": {"type": "string", "x-mcp-header": "REGION"}}}}})"),
              HasSubstr("comes twice"));
}

TEST(HeaderParams, OnlyStringsIntegersAndBooleansMayHaveOne) {
  for (const std::string type :
       {R"("number")", R"("object")", R"("array")", R"("null")", R"(["string","number"])", "[]"}) {
    SCOPED_TRACE(type);
    EXPECT_THAT(why_refused(schema_with(R"({"x-mcp-header":"H","type":)" + type + '}')),
                HasSubstr("is not on a string, integer or boolean"));
  }
  EXPECT_THAT(why_refused(schema_with(R"({"x-mcp-header":"H"})")), HasSubstr("is not on a string"));
}

TEST(HeaderParams, OneAnywhereElseSpoilsTheSchema) {
  const std::string marked = R"({"type":"string","x-mcp-header":"H"})";
  std::vector<std::string> schemas{marked};
  const auto place = [&](std::initializer_list<const char*> keywords, const std::string& open, const char* close) {
    for (const char* keyword : keywords) {
      for (const std::string& inner : {marked, schema_with(marked)}) {
        const std::string holder = "{\"" + (keyword + ("\":" + open)) + inner + close + '}';
        schemas.push_back(holder);
        schemas.push_back(schema_with(holder));
      }
    }
  };
  place({"items", "contains", "not", "if", "then", "else", "additionalProperties"}, "", "");
  place({"oneOf", "anyOf", "allOf", "prefixItems"}, "[", "]");
  place({"$defs", "definitions", "patternProperties", "dependentSchemas"}, R"({"default":)", "}");
  for (const std::string& schema : schemas) {
    SCOPED_TRACE(schema);
    EXPECT_THAT(why_refused(schema), HasSubstr("is not on a plain property"));
  }
}

TEST(HeaderValues, AreTheArgumentsAsText) {
  const std::vector<HeaderParam> params{{"H", {"outer", "inner"}}};
  const Pairs cases{{R"("us-west1")", "us-west1"},
                    {R"("")", ""},
                    {R"(" a\n\u00e9 ")", " a\né "},
                    {R"("042")", "042"},
                    {R"("null")", "null"},
                    {"true", "true"},
                    {"false", "false"},
                    {"0", "0"},
                    {"-7", "-7"},
                    {"42.0", "42"},
                    {"4.2e1", "42"},
                    {"9007199254740991", "9007199254740991"},
                    {"-9007199254740991", "-9007199254740991"},
                    {"9007199254740993", "9007199254740993"}};
  for (const auto& [value, text] : cases) {
    const std::string arguments = R"({"inner":"decoy","outer":{"inner":)" + value + "}}";
    EXPECT_EQ(header_values(params, json::View(arguments)), (Pairs{{"H", text}})) << value;
  }
  for (const char* arguments : {"{}", R"({"inner":1})", R"({"outer":null})", R"({"outer":[{"inner":1}]})",
                                R"({"outer":{"inner":null}})", R"({"outer":{"inner":{}}})"}) {
    EXPECT_EQ(header_values(params, json::View(arguments)), Pairs()) << arguments;
  }
}

using HeadersOnTheWire = testing::HostFixture;

TEST_F(HeadersOnTheWire, SatisfyTheSdksServer) {
  const testing::SdkServer server({"http", "stateless"});
  start("servers: {s: {" + server.settings() + "}}");
  const auto headers_for = [&](std::string_view arguments) { return host->call("s:route", arguments).text(); };
  EXPECT_EQ(headers_for("{}"), "{}");
  EXPECT_EQ(headers_for(R"({"shard":-7.0,"options":{"dry":false}})"),
            R"({"mcp-param-dry-run":"false","mcp-param-shard":"-7"})");

  const Pairs cases{{"us west-1", "us west-1"},
                    {"", ""},
                    {"Hello, 世界", "=?base64?SGVsbG8sIOS4lueVjA==?="},
                    {" padded ", "=?base64?IHBhZGRlZCA=?="},
                    {"line1\nline2", "=?base64?bGluZTEKbGluZTI=?="},
                    {"=?base64?literal?=", "=?base64?PT9iYXNlNjQ/bGl0ZXJhbD89?="}};
  for (const auto& [region, header] : cases) {
    EXPECT_EQ(headers_for(json::Object().add("region", region).raw()),
              json::Object().add("mcp-param-region", header).raw());
  }

  // Base64 that is broken into lines would show only in a long value.
  std::string long_region;
  std::string encoded;
  for (int count = 0; count < 100; ++count) {
    long_region += "世";
    encoded += "5LiW";
  }
  EXPECT_THAT(headers_for(json::Object().add("region", long_region).raw()), HasSubstr("=?base64?" + encoded + "?="));
}

TEST_F(HeadersOnTheWire, FollowAnAnnotationThatChangedSinceTheListing) {
  const testing::SdkServer server({"http", "stateless"});
  start("servers: {s: {" + server.settings() + "}}").call("s:rename_header", R"({"name":"Zone"})");
  EXPECT_EQ(host->call("s:route", R"({"region":"eu"})").text(), R"({"mcp-param-zone":"eu"})");
}

}  // namespace
}  // namespace tenon::mcp
