#include "tools.hpp"

#include <array>
#include <charconv>
#include <cmath>

namespace echo_server {
namespace {

namespace json = tenon::json;

json::Object text_result(std::string_view text) {
  json::Object result;
  result.add("content", json::Array().add(json::Object().add("type", "text").add("text", text)));
  return result;
}

/// Bad arguments are reported in a result, not as a protocol error, so that a model can read it and try again.
json::Object failed_result(std::string_view why) { return text_result(why).add("isError", true); }

json::Object echo(json::View arguments) {
  const json::View text = arguments["text"];
  return text.is_string() ? text_result(text.text()) : failed_result("text must be a string");
}

json::Object add(json::View arguments) {
  const auto a = arguments["a"].number();
  const auto b = arguments["b"].number();
  if (!a || !b) return failed_result("a and b must be numbers that fit a double");
  const double sum = *a + *b;
  if (!std::isfinite(sum)) return failed_result("the sum is too large for a double");
  std::array<char, 512> digits{};  // enough for any double without an exponent
  const auto written = std::to_chars(digits.data(), digits.data() + digits.size(), sum, std::chars_format::fixed);
  return text_result({digits.data(), written.ptr});
}

struct Tool {
  std::string_view name;
  std::string_view description;
  std::string_view input_schema;
  json::Object (*run)(json::View arguments);
};

constexpr std::array tools{
    Tool{"echo", "Returns the text it is given.",
         R"({"type":"object","properties":{"text":{"type":"string"}},"required":["text"]})", echo},
    Tool{"add", "Adds two numbers in double precision.",
         R"({"type":"object","properties":{"a":{"type":"number"},"b":{"type":"number"}},"required":["a","b"]})", add},
};

}  // namespace

json::Array describe_tools() {
  json::Array described;
  for (const Tool& tool : tools) {
    described.add(json::Object()
                      .add("name", tool.name)
                      .add("description", tool.description)
                      .add("inputSchema", json::View(tool.input_schema))
                      .add("annotations", json::Object().add("readOnlyHint", true)));
  }
  return described;
}

std::optional<json::Object> call_tool(std::string_view name, json::View arguments) {
  for (const Tool& tool : tools) {
    if (tool.name == name) return tool.run(arguments);
  }
  return std::nullopt;
}

}  // namespace echo_server
