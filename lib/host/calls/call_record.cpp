#include "host/calls/call_record.hpp"

#include <tenon/digest.hpp>

#include "base/strings.hpp"

namespace tenon {
namespace {

std::string_view outcome_of(const Error& error) {
  switch (error.status) {
    case Status::cancelled: return "cancelled";
    case Status::timeout: return "timeout";
    case Status::remote: return "server-error";
    case Status::auth_required: return "sign-in-needed";
    case Status::untrusted: return "untrusted";
    case Status::denied: return "denied";
    default: return "failed";
  }
}

}  // namespace

void CallRecord::concerns(const Tool& tool, Server* server) {
  if (!context_.audit.is_on()) return;
  tool_ = tool.name;
  source_ = tool.source.text();
  server_ = server;
}

json::Object CallRecord::fields() const {
  return json::Object()
      .add_if(!id_.empty(), "id", id_)
      .add("caller", caller_)
      .add("source", source_)
      .add("tool", excerpt(tool_, 256));
}

json::Object& CallRecord::add_request(json::Object& line) const {
  line.add("request_bytes", arguments_.raw().size());
  if (!context_.audit.wants_arguments()) return line;
  const Redactor none;
  const std::string arguments = guard::with_secrets_masked(arguments_, server_ ? server_->log().redactor() : none);
  return line.add("arguments", json::View(arguments));
}

void CallRecord::before_sending(std::string_view decision) {
  if (!context_.audit.is_on()) return;
  const std::string id = random_hex(8);
  context_.audit.write("call", add_request(fields().add("id", id).add("decision", decision)).view());
  id_ = id;
  decision_ = decision;
  sent_at_ = Clock::now();
}

void CallRecord::succeeded(const CallResult& result) const {
  if (id_.empty()) return;
  if (result.view()["resultType"].is("input_required")) return finish("input-required", result.raw.size());
  finish(result.is_error() ? "tool-error" : "ok", result.raw.size());
}

void CallRecord::failed(const Error& error) const {
  if (!id_.empty()) return finish(outcome_of(error), 0);
  if (!context_.audit.is_on() || (error.status != Status::denied && error.status != Status::untrusted)) return;
  json::Object line;
  line.add_members(fields().view(), {"source"}).add("source", source_.empty() ? error.server : source_);
  line.add("decision", "denied").add("outcome", outcome_of(error)).add("reason", excerpt(error.message, 512));
  write_or_warn("denial", add_request(line));
}

void CallRecord::finish(std::string_view outcome, size_t result_bytes) const {
  const auto micros = std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - sent_at_).count();
  write_or_warn("result", fields()
                              .add("decision", decision_)
                              .add("outcome", outcome)
                              .add("duration_ms", static_cast<double>(micros) / 1000)
                              .add("request_bytes", arguments_.raw().size())
                              .add("result_bytes", result_bytes));
}

// What has happened is not undone by hiding its result from the caller.
void CallRecord::write_or_warn(std::string_view event, const json::Object& line) const {
  try {
    context_.audit.write(event, line.view());
  } catch (const Error& error) {
    context_.log(LogLevel::warning, error.message);
  }
}

}  // namespace tenon
