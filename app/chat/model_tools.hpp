#pragma once

#include <atomic>
#include <map>
#include <tenon/host.hpp>
#include <tenon/mutex.hpp>

#include "chat/model.hpp"

namespace tenon::chat {

/// Chooses the tools that a model is given, and runs its calls to them.
class ModelTools {
 public:
  /// Adds its built-ins to `host`, which must not call them once this is gone.
  ModelTools(Host& host, const Model& model);

  /// Asks the servers, and returns what went wrong.
  std::vector<Error> refresh(const RequestOptions& options);

  /// Returns the definitions for the next request. With a large catalog they are those that the model has found so far.
  ToolDefinitions definitions();

  /// Says that a change to the definitions costs the model its reasoning. The next search is then the last to change
  /// them: it adds `call_tool`, through which the model calls what it finds later.
  void avoid_changes() { avoids_changes_ = true; }

  /// For a call of `call_tool`, the call that it stands for. Any other stays as it is.
  ToolCall unwrapped(const ToolCall& call) const;

  /// The servers' own instructions, for the system prompt.
  const std::string& instructions() const { return instructions_; }

  bool is_read_only(const std::string& name) const { return tools_.contains(name) && tools_.at(name).read_only; }

  /// Every failure is an outcome. May be called from many threads at once.
  ToolOutcome run(const ToolCall& call, const RequestOptions& options);

 private:
  CallResult search(const BuiltInCall& call);
  bool is_offered(const Tool& tool) const TENON_REQUIRES(mutex_);
  bool is_large() const { return served_ > settings_.max_tools; }

  Host& host_;
  const ModelSettings settings_;
  const bool takes_images_;
  std::map<std::string, Tool> tools_;  ///< By wire name.
  size_t served_ = 0;
  std::string instructions_;
  Mutex mutex_;
  std::vector<std::string> found_ TENON_GUARDED_BY(mutex_);  ///< The latest comes last.
  bool offers_call_tool_ TENON_GUARDED_BY(mutex_);
  std::atomic<bool> avoids_changes_ = false;
};

}  // namespace tenon::chat
