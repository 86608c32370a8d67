// A source with one tool. Replace it with your own.
#include <string>
#include <tenon/sdk/plugin.hpp>

namespace {

using namespace tenon;

std::string text_result(std::string_view text, bool is_error = false) {
  const json::Object block = json::Object().add("type", "text").add("text", text);
  return json::Object().add("content", json::Array().add(block)).add("isError", is_error).take();
}

class Greeter final : public ToolSource {
 public:
  Greeter(const sdk::Setup& setup, Peer& /*owner*/) : greeting_(setup.settings["greeting"].text("Hello")) {}

  std::string list_tools(json::View /*params*/, Call /*call*/) override {
    return R"({"tools": [{
      "name": "greet",
      "description": "Greets someone by name",
      "inputSchema": {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]},
      "annotations": {"readOnlyHint": true}
    }]})";
  }

  std::string call_tool(json::View params, Peer& /*caller*/, Call /*call*/) override {
    if (!params["name"].is("greet")) throw Error(Status::not_found, "there is no tool " + params["name"].text());
    const json::View name = params["arguments"]["name"];
    // A result with isError reaches the model, which can then correct itself.
    if (!name.is_string()) return text_result("\"name\" must be a string", true);
    return text_result(greeting_ + ", " + name.text() + "!");
  }

 private:
  const std::string greeting_;
};

}  // namespace

TENON_PLUGIN(plugin) { plugin.add_source<Greeter>("my-plugin"); }
