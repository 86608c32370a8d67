#pragma once

#include "host/server.hpp"

namespace tenon {

/// Whoever made one request, as its source sees them. It keeps the request's two clocks.
class Caller final : public Peer {
 public:
  /// All must outlive this.
  Caller(const Errand& errand, const config::Timeouts& timeouts, Link& link);

  /// Runs `work(Call)` against the clocks, and says which of them ran out.
  template <class Work>
  std::string timed(Work&& work) {
    try {
      return work(without_progress_.call());
    } catch (Error& error) {
      if (error.status == Status::timeout) name_the_limit(error);
      throw;
    }
  }

  std::string_view id() const override { return {}; }
  json::View capabilities() const override { return link_.capabilities(); }
  void notify(std::string_view method, json::View params) noexcept override;
  std::string ask(std::string_view method, json::View params, Call call) override;

 private:
  void name_the_limit(Error& error) const;

  const RequestOptions& options_;
  Link& link_;
  const Millis call_timeout_;
  const Millis max_call_time_;
  CallScope in_all_;
  CallScope without_progress_;
};

}  // namespace tenon
