#include "cli/result.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tenon/text.hpp>

#include "cli/layout.hpp"

namespace tenon::cli {
namespace {

class ResultRenderer {
 public:
  ResultRenderer(ResultForm form, SaveFolder* folder) : form_(form), folder_(folder) {}

  RenderedResult render(json::View result) && {
    if (form_ != ResultForm::json || folder_) result["content"].each_item([&](json::View block) { add_block(block); });
    if (form_ == ResultForm::json) {
      rendered_.output.assign(result.raw()).push_back('\n');
    } else if (!has_text_ && result["structuredContent"]) {
      add_text(result["structuredContent"].raw());
    }
    return std::move(rendered_);
  }

 private:
  void add_block(json::View block) {
    const std::string type = block["type"].text("unknown");
    const json::View resource = block["resource"];
    if (type == "text") {
      add_text(block["text"].text());
    } else if (type == "image" || type == "audio") {
      add_binary(type, block, block["data"]);
    } else if (type == "resource" && resource["blob"]) {
      add_binary(type, resource, resource["blob"]);
    } else if (type == "resource") {
      add_text(resource["text"].text());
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
      if (folder_) fate = "saved as " + folder_->save(uri.empty() ? type : uri, media_type, base64).string();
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
  return ResultRenderer(form, folder).render(result);
}

}  // namespace tenon::cli
