#pragma once

#include <set>
#include <string>
#include <tenon/diagnosis.hpp>
#include <tenon/mutex.hpp>
#include <vector>

namespace tenon::doctor {

/// Gathers findings, each once. Safe with many threads.
class Report {
 public:
  void error(std::string subject, Error fault);
  /// For a mistake in the set-up.
  void error(std::string subject, std::string cause, std::string remedy);
  void warning(std::string subject, std::string cause, std::string remedy);

  /// Runs `check`, and takes what it throws as an error. Returns whether it passed.
  template <class Check>
  bool attempt(const std::string& subject, Check&& check) {
    try {
      check();
      return true;
    } catch (Error& fault) {
      if (fault.status == Status::cancelled) throw;
      error(subject, std::move(fault));
    } catch (const std::exception& fault) {
      error(subject, Error(Status::internal, fault.what()));
    }
    return false;
  }

  void add(Finding finding);
  bool has_error_about(const std::string& subject) const;

  /// The errors first, and otherwise in the order found.
  std::vector<Finding> findings() const;

 private:
  mutable Mutex mutex_;
  std::vector<Finding> findings_ TENON_GUARDED_BY(mutex_);
  std::set<std::pair<std::string, std::string>> seen_ TENON_GUARDED_BY(mutex_);  ///< Subject and cause.
  std::set<std::string> failed_subjects_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon::doctor
