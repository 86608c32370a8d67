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
  std::string list(const Survey::List& list, const Request& request);
  std::string report_status(const Request& request);

  Hosts& hosts_;
  Survey survey_;
  std::optional<CompactTools> compact_;
};

}  // namespace tenon::gateway
