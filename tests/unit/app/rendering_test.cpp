#include <gmock/gmock.h>

#include <tenon/optional.hpp>

#include "cli/result.hpp"
#include "cli/signature.hpp"
#include "support/scratch.hpp"

namespace tenon::cli {
namespace {

using ::testing::HasSubstr;

std::string signature_of(const std::string& schema) {
  return signature(Tool{.source = {"", "s"}, .name = "t", .definition = R"({"inputSchema": )" + schema + '}'});
}

std::string content_of(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

TEST(Signature, ShowsTypesAndWhatIsOptional) {
  EXPECT_EQ(signature_of(R"({"required": ["a"], "properties": {"a": {"type": "array", "items": {"type": "string"}},
      "b": {"enum": ["x", 1]}, "c": {"type": "array", "items": {"type": ["number", "null"]}}, "d": true}})"),
            R"(s:t(a: string[], b?: "x" | 1, c?: (number | null)[], d?: any))");
  EXPECT_EQ(signature_of("null"), "s:t()");
}

TEST(Signature, EndsOnASchemaThatHoldsItself) {
  EXPECT_EQ(
      signature_of(R"({"$ref": "#", "properties": {"a": {"type": "array", "items": {"$ref": "#/properties/a"}}}})"),
      "s:t(a?: array[][])");
}

TEST(Signature, IsOneMarkedLine) {
  EXPECT_EQ(signature({.source = {"p", "s"}, .name = "a\nb\x1b[2J", .read_only = true}), "p:s:a b() [read-only]");
  EXPECT_EQ(signature({.source = {"", "s"}, .name = "rm", .destructive = true}), "s:rm() [destructive]");
}

TEST(Result, HasThreeForms) {
  const json::View result(R"({"content": [{"type": "text", "text": "a\u001b[31mb"},
      {"type": "image", "mimeType": "image/png", "data": "aGVsbG8="},
      {"type": "resource", "resource": {"uri": "x:y", "text": "c"}}], "structuredContent": {"n": 1.0}})");
  const std::string image = "[image, image/png, 5 bytes, use --save DIR to keep it]\n";
  EXPECT_EQ(render_result(result, ResultForm::readable).output, "ab\n" + image + "c\n");
  EXPECT_EQ(render_result(result, ResultForm::raw).output, "a\x1b[31mb\nc");
  EXPECT_EQ(render_result(result, ResultForm::raw).notes, image);
  EXPECT_EQ(render_result(result, ResultForm::json).output, std::string(result.raw()) + '\n');
}

TEST(Result, ShowsStructuredContentWhenThereIsNoText) {
  const json::View result(R"({"content": [], "structuredContent": {"n":9007199254740993}})");
  EXPECT_EQ(render_result(result, ResultForm::readable).output, "{\"n\":9007199254740993}\n");
}

TEST(Result, SavesInsideTheFolderAndNeverOverwrites) {
  const testing::Scratch scratch;
  scratch.write("out/image.png", "mine");
  SaveFolder folder(scratch / "out");
  const json::View result(R"({"content": [{"type": "audio", "data": "%%%"},
      {"type": "image", "mimeType": "image/png", "data": "aGVs\nbG8="},
      {"type": "resource", "resource": {"uri": "file:///../../.bash rc?x=/", "mimeType": "a/../b", "blob": "AAE"}},
      {"type": "text", "text": "kept"}]})");
  const RenderedResult rendered = render_result(result, ResultForm::readable, &folder);
  EXPECT_EQ(content_of(scratch / "out/image.png"), "mine");
  EXPECT_EQ(content_of(scratch / "out/image-2.png"), "hello");
  EXPECT_EQ(content_of(scratch / "out/bash_rc.bin"), std::string("\0\1", 2));
  EXPECT_EQ(std::distance(std::filesystem::recursive_directory_iterator(scratch.root()), {}), 4);
  EXPECT_THAT(rendered.output, HasSubstr("kept"));
  ASSERT_TRUE(rendered.unsaved);
  EXPECT_THAT(engaged(rendered.unsaved).message, HasSubstr("not base64"));
}

}  // namespace
}  // namespace tenon::cli
