#pragma once

#include <set>
#include <string>

#include "mcp/connection.hpp"

namespace tenon::mcp {

/// The round trips of one request. It takes the request to its final result, by answering the server's requests for
/// input and polling any task.
class RequestRounds {
 public:
  /// All must outlive this.
  RequestRounds(Connection& connection, const Request& request, size_t max_rounds, Call call)
      : connection_(connection), request_(request), max_rounds_(max_rounds), call_(call) {}

  std::string finish();

  /// Like finish(), for a handshake-era tool that runs only as a task.
  std::string finish_as_task();

  /// Returns whether the result came in the first round trip. Only such a result may be cached.
  bool was_direct() const { return !begun_; }

 private:
  /// Takes a stateless server's result, and gives the final one.
  std::string follow(std::string result);
  std::string send_with(json::View more_params);
  std::string send_after_url_elicitations(const Error& refusal);
  json::Object answer(json::View input_requests, std::set<std::string>& answered);

  std::string await_task(std::string task);
  std::string send_task_request(std::string_view method, const std::string& id, json::View more_params = {});
  std::string read_task(std::string_view method, const std::string& id);
  void cancel_task(const std::string& id) noexcept;

  template <class Steps>
  std::string at_most_once(Steps steps);

  Connection& connection_;
  const Request& request_;
  const size_t max_rounds_;
  const Call call_;
  size_t rounds_ = 0;
  bool begun_ = false;
};

}  // namespace tenon::mcp
