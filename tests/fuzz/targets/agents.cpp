// What A2A agents and models send. A stream is given as one event a line.
#include <tenon/digest.hpp>
#include <tenon/sdk/testing/host.hpp>

#include "a2a/card.hpp"
#include "a2a/task.hpp"
#include "chat/api_format.hpp"
#include "readers/canned_http.hpp"
#include "target.hpp"

namespace tenon::fuzz {
namespace {

/// No card may lead the user's key to another origin.
void check_a2a_card(std::string_view input) {
  const sdk::testing::FakeEndpoint endpoint;
  const Url configured = Url::parse("https://agent.test/a2a?key=" + random_hex(8));
  std::mt19937 random(1);
  const CannedHttp canned(std::string(input), random);
  const a2a::Client client(canned.client(), Endpoint(endpoint.abi()));
  const auto card = unless_refused([&] { return a2a::discover(client, configured, CallScope()); });
  if (!card) return;
  require(!card->description().empty() && card->routes.at(0).url.same_origin(configured));
  for (const a2a::Route& route : card->routes) {
    if (route.url.same_origin(configured)) continue;
    require(route.url.secure() && !route.url.is_loopback());
    require(!has(a2a::get_request(route, "1").url, configured.target.substr(configured.target.find('?') + 1)));
  }
}

std::vector<std::string> events_in(std::string_view input) {
  std::vector<std::string> events = lines_of(input);
  std::erase_if(events, [](const std::string& event) { return !json::is_valid(event); });
  return events;
}

void check_a2a_events(std::string_view input) {
  const sdk::testing::FakeEndpoint endpoint({}, 2000);
  a2a::Task task(Endpoint(endpoint.abi()), "");
  for (const std::string& event : events_in(input)) {
    if (!unless_refused([&] { return task.apply(json::View(event)); })) return;
    task.progress();
  }
  for (const a2a::Dialect dialect : {a2a::Dialect::rpc_1_0, a2a::Dialect::rest_0_3}) {
    const std::string result = task.result(dialect);
    require(json::is_valid(result, 2 * json::default_max_depth) && !json::View(result)["content"].items().empty());
  }
}

void check_model_stream(std::string_view input) {
  const std::vector<std::string> events = events_in(input);
  for (const chat::ApiFormat* format :
       {&chat::completions_format(), &chat::responses_format(), &chat::anthropic_format()}) {
    const std::unique_ptr<chat::ReplyReader> reader = format->reader();
    for (const std::string& event : events) reader->take(json::View(event)["type"].text(), json::View(event));
    const std::optional<chat::Reply> reply = reader->finish(/*has_end_mark=*/true);
    if (!reply) continue;
    for (const std::string& message : reply->messages) {
      require(json::is_valid(message, 2 * json::default_max_depth));
      // The history of the Responses API also has items with no role, such as calls.
      require(format == &chat::responses_format() || json::View(message)["role"].is("assistant"));
    }
  }
}

const Target a2a_card_target("a2a-card", check_a2a_card);
const Target a2a_events_target("a2a-events", check_a2a_events);
const Target model_stream_target("model-stream", check_model_stream);

}  // namespace
}  // namespace tenon::fuzz
