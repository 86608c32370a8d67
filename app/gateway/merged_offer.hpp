#pragma once

#include "gateway/compact_tools.hpp"
#include "gateway/offer.hpp"
#include "gateway/survey.hpp"

namespace tenon::gateway {

/// The tools, prompts and resources of all servers, under names that can't clash, and sanitised for a model.
class MergedOffer : public Offer {
 public:
  MergedOffer(Mode mode, Hosts& hosts, Survey::Announce announce);

  ServerInfo describe(const Request& request) override;
  Terms terms_for(const Request& request) override;
  std::string answer(const Request& request, RequestOptions options) override;
  void tidy() override { survey_.retry(); }
  void reloaded(const std::string& profile) override { survey_.forget(profile); }

 private:
  std::string route(const Request& request, RequestOptions& options);
  std::string call(const Request& request, RequestOptions& options);
  Survey::Findings list_tools(const Request& request);
  std::string list(const Survey::List& list, const Request& request);
  std::string report_status(const Request& request);

  const Mode mode_;
  Hosts& hosts_;
  Survey survey_;
  CompactTools compact_;  ///< In Mode::all, for an agent that would never see a late server.
};

}  // namespace tenon::gateway
