// Makes JSON-RPC errors valid for a client.
#include <array>
#include <string>
#include <tenon/mcp/protocol.hpp>
#include <utility>

#include "gateway/outgoing/outgoing.hpp"

namespace tenon::gateway::outgoing {
namespace {

namespace code = mcp::code;

/// An error object that is being repaired. Members that it does not know stay.
class ErrorObject {
 public:
  explicit ErrorObject(const Error& error) : text_(View(error.detail).is_object() ? error.detail : "{}") {
    const Edit given = json::as_integer(member("code"));
    code_ = static_cast<int64_t>(given.view(member("code")).number().value_or(code::internal_error));
    if (member("code").integer() != code_) set("code", code_);
    if (!member("message").is_string()) set("message", error.message);
  }

  int64_t code() const { return code_; }
  View member(std::string_view name) const { return View(text_)[name]; }
  std::string take() { return as_utf8(std::move(text_)); }

  void set_code(int64_t number) {
    if (std::exchange(code_, number) != number) set("code", number);
  }

  template <class Value>
  void set(std::string_view name, const Value& value) {
    text_ = json::set_member(View(text_), name, value).take({});
  }

  /// For a code whose `data` MCP prescribes. With other data, the code would mislead.
  bool repair_data(std::span<const Member> members, RepairContext& context) {
    const Edit edit = repair_object(member("data"), members, context);
    if (edit.removes()) set_code(code::internal_error);
    if (edit.changes() && !edit.removes()) set("data", edit.view({}));
    return !edit.removes();
  }

 private:
  std::string text_;
  int64_t code_ = 0;
};

/// Only revision 2025-11-25 has this error. Other clients will not look for the pages in its data.
void repair_url_required(ErrorObject& object, const Client& client, RepairContext& context) {
  static constexpr std::array members{required("elicitations", array_of<url_elicitation>)};
  if (!object.repair_data(members, context) || client.traits().revision == since::url_elicitation) return;
  std::string message = object.member("message").text();
  object.member("data")["elicitations"].each_item([&](View page) {
    const std::string url = page["url"].text();
    message += "\nVisit " + url.substr(0, url.find_first_of(" \t\r\n")) + ", then try again.";
  });
  object.set("message", message);
  if (!client.is_stateless()) return;
  if (client.capabilities()["elicitation"]["url"]) return object.set_code(code::internal_error);
  object.set_code(code::missing_capability);
  object.set("data", json::Object()
                         .add_members(object.member("data"), {"requiredCapabilities"})
                         .add("requiredCapabilities", View(R"({"elicitation":{"url":{}}})")));
}

}  // namespace

Error error_for(const Client& client, std::string_view method, bool is_verbatim, Error error) {
  static constexpr std::array capabilities{required("requiredCapabilities", map_of<any_object>)};
  static constexpr std::array versions{required("supported", array_of<string>), required("requested", string)};
  if (!is_verbatim && !client.is_stateless()) error.http_status = 0;
  if (error.status != Status::remote) return error;

  ErrorObject object(error);
  RepairContext context{.revision = client.traits().revision};
  const bool is_missing_resource =
      object.code() == code::resource_not_found ||
      (!is_verbatim && object.code() == code::invalid_params && method == "resources/read");
  if (is_missing_resource) {
    object.set_code(client.is_stateless() ? code::invalid_params : code::resource_not_found);
  } else if (object.code() == code::url_elicitation_required) {
    repair_url_required(object, client, context);
  } else if (object.code() == code::missing_capability && client.is_stateless()) {
    object.repair_data(capabilities, context);
  } else if (object.code() == code::unsupported_version && client.is_stateless()) {
    object.repair_data(versions, context);
  }
  error.detail = object.take();
  return error;
}

}  // namespace tenon::gateway::outgoing
