#pragma once

#include "gateway/backends/backend.hpp"
#include "gateway/backends/compact_tools.hpp"
#include "gateway/backends/list_aggregator.hpp"

namespace tenon::gateway {

/// The Backend that serves the tools, prompts and resources of all servers, under names that can't clash, and sanitised
/// for a model.
class MergedBackend : public Backend {
 public:
  MergedBackend(Mode mode, Hosts& hosts, ListAggregator::Announce announce);

  ServerInfo describe(const Request& request) override;
  RelayOptions relay_options_for(const Request& request) override;
  std::string answer(const Request& request, RequestOptions options) override;
  void tick() override { aggregator_.retry(); }
  void reloaded(const std::string& profile) override { aggregator_.forget(profile); }

 private:
  std::string route(const Request& request, RequestOptions& options);
  std::string call(const Request& request, RequestOptions& options);
  ListAggregator::MergedList list_tools(const Request& request);
  std::string list(const ListAggregator::List& list, const Request& request);
  std::string report_status(const Request& request);

  const Mode mode_;
  Hosts& hosts_;
  ListAggregator aggregator_;
  CompactTools compact_;  ///< In Mode::all, for an agent that would never see a late server.
};

}  // namespace tenon::gateway
