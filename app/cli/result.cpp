#include "cli/result.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tenon/text.hpp>

#include "cli/layout.hpp"
#include "os/path.hpp"

namespace tenon::cli {
namespace {

class ResultRenderer {
 public:
  ResultRenderer(ResultForm form, SaveFolder* folder) : form_(form), folder_(folder) {}

  RenderedResult tool_result(json::View result) && {
    each_part(result, "content", [&](json::View block) { add_block(block); });
    if (form_ != ResultForm::json && !has_text_ && result["structuredContent"])
      add_text(result["structuredContent"].raw());
    return finish(result);
  }

  RenderedResult resource(json::View result) && {
    each_part(result, "contents", [&](json::View part) { add_resource(part); });
    return finish(result);
  }

  RenderedResult prompt(json::View result) && {
    each_part(result, "messages", [&](json::View message) { add_message(message); });
    return finish(result);
  }

 private:
  template <class Visit>
  void each_part(json::View result, std::string_view list, Visit&& visit) const {
    if (form_ != ResultForm::json || folder_) result[list].each_item(visit);
  }

  RenderedResult finish(json::View result) {
    if (form_ == ResultForm::json) rendered_.output.assign(result.raw()).push_back('\n');
    return std::move(rendered_);
  }

  // Indented, a message's text can't pass for the start of another role's.
  void add_message(json::View message) {
    std::string& output = rendered_.output;
    const size_t start = output.size();
    add_block(message["content"]);
    if (form_ != ResultForm::readable) return;
    const std::string body = indented(std::string_view(output).substr(start), "  ");
    output.resize(start);
    output += fmt::format("{}:\n{}", one_line(message["role"].text("unknown")), body);
  }

  void add_resource(json::View resource) {
    if (resource["blob"]) return add_binary("resource", resource, resource["blob"]);
    add_text(resource["text"].text());
  }

  void add_block(json::View block) {
    const std::string type = block["type"].text("unknown");
    if (type == "text") {
      add_text(block["text"].text());
    } else if (type == "image" || type == "audio") {
      add_binary(type, block, block["data"]);
    } else if (type == "resource") {
      add_resource(block["resource"]);
    } else if (type == "resource_link") {
      add_note({"link " + block["uri"].text(), block["name"].text(), block["mimeType"].text()});
    } else {
      add_note({type + " content", "see --json"});
    }
  }

  void add_text(std::string_view text) {
    if (form_ == ResultForm::raw) {
      rendered_.output.append(has_text_ ? "\n" : "").append(text);
    } else if (form_ == ResultForm::readable && !text.empty()) {
      rendered_.output += printable(text);
      if (!rendered_.output.ends_with('\n')) rendered_.output += '\n';
    }
    has_text_ = has_text_ || !text.empty();
  }

  void add_binary(const std::string& type, json::View holder, json::View data) {
    const std::string base64 = data.text();
    const std::string media_type = holder["mimeType"].text();
    const std::string uri = holder["uri"].text();
    std::string fate = "use --save DIR to keep it";
    try {
      if (folder_) fate = "saved as " + os::to_utf8(folder_->save(uri.empty() ? type : uri, media_type, base64));
    } catch (const Error& error) {
      fate = "not saved";
      if (!rendered_.unsaved) rendered_.unsaved = error;
    }
    const auto digits = std::ranges::count_if(base64, [](char c) { return c > ' ' && c != '='; });
    add_note({uri.empty() ? type : type + ' ' + uri, media_type, counted(static_cast<size_t>(digits) * 3 / 4, "byte"),
              fate});
  }

  void add_note(std::vector<std::string> parts) {
    std::erase(parts, "");
    for (std::string& part : parts) part = one_line(part);
    (form_ == ResultForm::readable ? rendered_.output : rendered_.notes) += fmt::format("[{}]\n", joined(parts, ", "));
  }

  ResultForm form_;
  SaveFolder* folder_;
  bool has_text_ = false;
  RenderedResult rendered_;
};

}  // namespace

RenderedResult render_result(json::View result, ResultForm form, SaveFolder* folder) {
  return ResultRenderer(form, folder).tool_result(result);
}

RenderedResult render_resource(json::View result, ResultForm form, SaveFolder* folder) {
  return ResultRenderer(form, folder).resource(result);
}

RenderedResult render_prompt(json::View result, ResultForm form, SaveFolder* folder) {
  return ResultRenderer(form, folder).prompt(result);
}

}  // namespace tenon::cli
