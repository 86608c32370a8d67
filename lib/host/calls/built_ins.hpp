#pragma once

#include <map>
#include <memory>
#include <tenon/mutex.hpp>
#include <tenon/options.hpp>
#include <vector>

namespace tenon {

/// The tools that run inside the application. Safe with many threads.
class BuiltIns {
 public:
  struct Entry {
    Tool tool;
    BuiltInFunction run;
    bool is_for_models_only = false;  ///< Listed only in a catalog for a model.
  };

  /// Replaces one of the same name.
  void add(std::string_view definition, BuiltInFunction run, bool is_for_models_only = false);

  std::shared_ptr<const Entry> find(std::string_view name) const;
  std::vector<Tool> tools(bool for_model) const;

 private:
  mutable Mutex mutex_;
  std::map<std::string, std::shared_ptr<const Entry>, std::less<>> entries_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon
