// The JSON API of docs/panel-api.md, for a request that is known to be an admin's.
#pragma once

#include "gateway/gateway.hpp"
#include "panel/sign_ins.hpp"

namespace tenon::panel {

struct ApiCall {
  gateway::Gateway& gateway;
  Host& host;
  SignIns& sign_ins;
  RequestOptions options;
  bool allows_commands = false;
  std::string_view target;
  json::View body;
  std::string server;  ///< These two are from the path.
  std::string tool;
};

// views.cpp
std::string show_overview(const ApiCall& call);
std::string show_tools(const ApiCall& call);
std::string show_logs(const ApiCall& call);
std::string show_screen(const ApiCall& call);
std::string show_search(const ApiCall& call);
std::string show_audit(const ApiCall& call);

struct ApiAnswer {
  int status = 200;
  std::string json;
};

/// Throws Status::not_found if there is no such route.
ApiAnswer answer_api(ApiCall call, std::string_view method, const std::vector<std::string>& path);

}  // namespace tenon::panel
