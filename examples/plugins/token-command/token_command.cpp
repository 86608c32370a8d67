// A bearer token that a command prints.
//
// A server's entry can come from a project or a bundle, so it only names a command. What that name runs, and which
// origin may have the token, is in the plugin's config, which only the user's own file can set.
#include <tenon/http_syntax.hpp>
#include <tenon/sdk/http_response.hpp>
#include <tenon/sdk/plugin.hpp>
#include <tenon/turns.hpp>
#include <tenon/url.hpp>

#include "run.hpp"

namespace token_command {
namespace {

using namespace tenon;
using Clock = std::chrono::steady_clock;

/// A replacement that is refused this soon has not expired: another would fare no better.
constexpr std::chrono::seconds pause_between_renewals{30};

std::vector<std::string> chosen_command(const sdk::Setup& setup) {
  const auto refuse = [](const std::string& cause) {
    return Error(Status::invalid, cause,
                 "In your own file, set plugins.token-command.config.commands.NAME to {argv: [...], origin: URL}. "
                 "Give the server `auth: {scheme: token-command, name: NAME}`.")
        .at(Stage::config);
  };
  for (const json::Member& setting : setup.settings.members()) {
    if (setting.name == "scheme" || setting.name == "name") continue;
    throw refuse("a server's `auth` can only name a token command, not set `" + setting.name + "`");
  }
  const std::string name = setup.settings["name"].text("default");
  const json::View command = setup.host.config()["commands"][name];
  const std::string subject = "the token command \"" + name + "\"";
  if (!command) throw refuse(subject + " is not defined");

  std::vector<std::string> argv = command["argv"].texts();
  if (argv.empty() || argv.size() != command["argv"].items().size()) {
    throw refuse(subject + " needs `argv`, a list of texts");
  }
  if (!command["origin"].is_string()) throw refuse(subject + " needs an `origin`");
  const Url allowed = Url::parse(command["origin"].text());
  const Url server = Url::parse(setup.endpoint.url());
  if (!allowed.same_origin(server)) {
    throw refuse(subject + " is for " + allowed.origin() + ", not " + server.origin());
  }
  return argv;
}

class TokenCommand final : public AuthProvider {
 public:
  explicit TokenCommand(const sdk::Setup& setup) : endpoint_(setup.endpoint), argv_(chosen_command(setup)) {}

  Credentials authorize(std::string_view /*method*/, std::string_view /*url*/, Call call) override {
    const auto turn = turns_.take(call);
    if (token_.empty()) {
      token_ = fetch(call);
      ++generation_;
    }
    return {{{"Authorization", "Bearer " + token_}}, generation_};
  }

  bool challenge(const Challenge& refused, Call call) override {
    if (refused.http_status != 401) return false;
    const auto turn = turns_.take(call);
    if (refused.generation != generation_) return true;  // Another request has renewed it since.
    if (Clock::now() < next_renewal_) return false;
    token_ = fetch(call);
    ++generation_;
    next_renewal_ = Clock::now() + pause_between_renewals;
    return true;
  }

 private:
  std::string fetch(Call call) const {
    const auto failure = [&](Status status, const std::string& what) {
      return Error(status, "the token command " + argv_[0] + " " + what, "Run it yourself: it may need a sign-in.")
          .at(Stage::sign_in);
    };
    Outcome outcome{};
    try {
      outcome = run(argv_, call);
    } catch (const Error& error) {
      if (error.status != Status::timeout) throw;
      throw failure(Status::timeout, "did not finish in time");
    }
    std::string token = std::move(outcome.output);
    token.erase(token.find_last_not_of(" \t\r\n") + 1);
    if (!token.empty()) endpoint_.conceal(token);
    if (!outcome.succeeded) {
      const std::string complaint = sdk::one_line(outcome.errors);
      throw failure(Status::auth_required, complaint.empty() ? "failed" : "failed: " + complaint);
    }
    if (token.empty() || !is_header_value(token)) throw failure(Status::invalid, "did not print one line with a token");
    return token;
  }

  Endpoint endpoint_;
  std::vector<std::string> argv_;
  Turns turns_;  // guards the rest, so that requests that come together run the command once
  std::string token_;
  uint64_t generation_ = 0;
  Clock::time_point next_renewal_;
};

}  // namespace
}  // namespace token_command

TENON_PLUGIN(plugin) { plugin.add_auth<token_command::TokenCommand>("token-command"); }
