#include "gateway/outgoing/sampling.hpp"

#include <array>

#include "gateway/outgoing/content.hpp"
#include "gateway/outgoing/tools.hpp"

namespace tenon::gateway::outgoing {
namespace {

Edit sampled_block(View block, Fitting& fitting) {
  static constexpr std::array tool_use{required("id", string), required("name", identifier),
                                       required("input", any_object, "{}"), Member{"_meta", any_object}};
  static constexpr std::array tool_result{
      required("toolUseId", string), required("content", array_of<content_block>, "[]"),
      Member{"structuredContent", structured_content}, Member{"isError", boolean}, Member{"_meta", any_object}};
  const View type = block["type"];
  if (fitting.has(since::sampling_tools) && (type.is("tool_use") || type.is("tool_result"))) {
    Edit edit = type.is("tool_use") ? fit_object(block, tool_use, fitting) : fit_object(block, tool_result, fitting);
    if (!edit.removes()) return edit;
  }
  if (type.is("audio") && !fitting.has(since::audio))
    return Edit::to(text_block("[Audio is left out: this revision of MCP has none.]"));
  if (type.is("resource") || type.is("resource_link")) return Edit::to(text_block(block.raw()));
  return content_block(block, fitting);
}

Edit sampled_content(View content, Fitting& fitting) {
  return content.is_array() ? fit_array(content, sampled_block, fitting) : sampled_block(content, fitting);
}

Edit sampled_messages(View value, Fitting& fitting) {
  static constexpr std::array message{required("role", role, R"("user")"), required("content", sampled_content),
                                      Member{"_meta", any_object}};
  return fit_array(value, object_of<message>, fitting).then(value, [&](View messages) {
    return fitting.has(since::sampling_tools) ? Edit() : with_one_block_each(messages);
  });
}

}  // namespace

Edit sampling(View params, Fitting& fitting) {
  static constexpr std::array hint{Member{"name", string}};
  static constexpr std::array preferences{Member{"hints", array_of<object_of<hint>>}, Member{"costPriority", fraction},
                                          Member{"speedPriority", fraction}, Member{"intelligencePriority", fraction}};
  static constexpr std::array<std::string_view, 3> contexts{"none", "thisServer", "allServers"};
  static constexpr std::array<std::string_view, 3> modes{"auto", "required", "none"};
  static constexpr std::array tool_choice{Member{"mode", one_of<modes>}};
  static constexpr std::array task{Member{"ttl", integer}};
  static constexpr std::array members{required("messages", sampled_messages),
                                      required("maxTokens", integer),
                                      Member{"modelPreferences", object_of<preferences>},
                                      Member{"systemPrompt", string},
                                      Member{"includeContext", one_of<contexts>},
                                      Member{"temperature", number},
                                      Member{"stopSequences", array_of<string>},
                                      Member{"metadata", any_object},
                                      Member{"tools", array_of<tool>},
                                      Member{"toolChoice", object_of<tool_choice>},
                                      Member{"task", object_of<task>},
                                      Member{"_meta", message_meta}};
  return fit_object(params, members, fitting);
}

}  // namespace tenon::gateway::outgoing
