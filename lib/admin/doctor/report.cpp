#include "admin/doctor/report.hpp"

#include <algorithm>

namespace tenon::doctor {

void Report::error(std::string subject, Error fault) {
  add({Finding::Severity::error, std::move(subject), std::move(fault)});
}

void Report::error(std::string subject, std::string cause, std::string remedy) {
  error(std::move(subject), Error(Status::invalid, std::move(cause), std::move(remedy)).at(Stage::config));
}

void Report::warning(std::string subject, std::string cause, std::string remedy) {
  add({Finding::Severity::warning, std::move(subject),
       Error(Status::invalid, std::move(cause), std::move(remedy)).at(Stage::config)});
}

void Report::add(Finding finding) {
  finding.fault.detail.clear();  // a response's body, or a sign-in URL
  if (finding.fault.hint.empty()) finding.fault.hint = "Correct this, and run `tenon doctor` again.";
  const MutexLock lock(mutex_);
  if (!seen_.emplace(finding.subject, finding.fault.message).second) return;
  if (finding.severity == Finding::Severity::error) failed_subjects_.insert(finding.subject);
  findings_.push_back(std::move(finding));
}

bool Report::has_error_about(const std::string& subject) const {
  const MutexLock lock(mutex_);
  return failed_subjects_.contains(subject);
}

std::vector<Finding> Report::findings() const {
  const MutexLock lock(mutex_);
  std::vector<Finding> sorted;
  for (const Finding::Severity severity : {Finding::Severity::error, Finding::Severity::warning}) {
    std::copy_if(findings_.begin(), findings_.end(), std::back_inserter(sorted),
                 [&](const Finding& finding) { return finding.severity == severity; });
  }
  return sorted;
}

}  // namespace tenon::doctor
