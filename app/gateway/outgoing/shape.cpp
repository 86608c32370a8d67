#include "gateway/outgoing/shape.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <tenon/mcp/protocol.hpp>

namespace tenon::gateway::outgoing {

Edit fit_object(View value, std::span<const Member> members, Fitting& fitting) {
  if (!value.is_object())
    return json::is_empty_container(value)
               ? Edit::to("{}").then(value, [&](View empty) { return fit_object(empty, members, fitting); })
               : fitting.refuse("it is not an object");
  std::bitset<32> present;
  Edit edit = json::edit_members(value, [&](View key, View given) {
    const auto member = std::ranges::find_if(members, [&](const Member& one) { return key.is(one.name); });
    if (member == members.end()) return Edit();
    Edit own = member->rule(given, fitting);
    if (!own.removes()) present.set(static_cast<size_t>(member - members.begin()));
    return own;
  });
  for (size_t index = 0; index < members.size(); ++index) {
    const Member& member = members[index];
    if (!member.is_required || present[index]) continue;
    if (member.fallback.empty())
      return fitting.refuse("its `" + std::string(member.name) + "` is missing or malformed");
    edit = json::set_member(edit.view(value), member.name, View(member.fallback));
  }
  return edit;
}

Edit fit_array(View value, Rule item, Fitting& fitting) {
  return json::as_array(value).then(
      value, [&](View array) { return json::edit_items(array, [&](View one) { return item(one, fitting); }); });
}

Edit fit_map(View value, Rule member, Fitting& fitting) {
  return json::as_object(value).then(value, [&](View object) {
    return json::edit_members(object, [&](View, View one) { return member(one, fitting); });
  });
}

Edit fit_word(View value, std::span<const std::string_view> words) {
  const std::string given = value.text();
  for (const std::string_view word : words) {
    if (equal_ignoring_case(given, word)) return given == word ? Edit() : Edit::to(json::quote(word));
  }
  return Edit::remove();
}

Edit fraction(View value, Fitting& /*fitting*/) {
  return json::as_number(value).then(
      value, [](View share) { return share.number() >= 0.0 && share.number() <= 1.0 ? Edit() : Edit::remove(); });
}

Edit message_meta(View value, Fitting& fitting) {
  static constexpr std::array related_task{required("taskId", identifier)};
  static constexpr std::array members{Member{"progressToken", string_or_integer},
                                      Member{"io.modelcontextprotocol/related-task", object_of<related_task>},
                                      Member{mcp::meta::subscription_id, string_or_integer}};
  return fit_object(value, members, fitting);
}

}  // namespace tenon::gateway::outgoing
