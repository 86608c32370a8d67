// The `sse` Transport, MCP's older HTTP+SSE. All of the server's messages come on one GET stream, whose first event
// says where to POST.
#include <atomic>
#include <tenon/sdk/cookie_jar.hpp>
#include <tenon/sdk/event_stream.hpp>
#include <tenon/sdk/http_response.hpp>
#include <tenon/sdk/lifetime.hpp>
#include <tenon/sdk/plugin.hpp>
#include <tenon/task.hpp>
#include <tenon/url.hpp>

namespace tenon::sse {
namespace {

constexpr const char* message_url_hint =
    "If a proxy gives the server another address or a path prefix, set `message_url` in the server's entry.";

sdk::EventStream open_stream(const HttpClient& client, sdk::CookieJar& cookies, const sdk::Setup& setup) {
  if (setup.endpoint.url().empty()) {
    throw Error(Status::invalid, "the sse transport needs a `url`", "Add one to the server's entry.").at(Stage::config);
  }
  const HttpRequest request{"GET", setup.endpoint.url(), {{"Accept", std::string(sdk::event_stream_type)}}, {}};
  HttpResponse response = cookies.send(client, setup.endpoint, request, setup.call);
  if (!response.ok()) throw sdk::refusal(response, setup.call).at(Stage::connect);
  if (!response.has_type(sdk::event_stream_type) && !response.header("Content-Type").empty()) {
    throw sdk::unexpected_body(response, "an event stream", setup.call).at(Stage::connect);
  }
  return {std::move(response), setup.endpoint};
}

std::string await_endpoint_event(sdk::EventStream& events, Call call) {
  constexpr const char* hint = "The server may speak Streamable HTTP: try `transport: http`.";
  try {
    for (;;) {
      const std::optional<sdk::SseEvent> event = events.next(call);
      if (!event) break;
      if (event->type != "endpoint") continue;
      const json::View address(event->data);  // without blanks around it, and without quotes if it has them
      return address.text(address.raw());
    }
  } catch (const Error& error) {
    if (error.status != Status::timeout) throw;
    throw Error(Status::timeout, "timed out waiting for the stream's `endpoint` event", hint).at(Stage::connect);
  }
  throw Error(Status::protocol, "the stream ended without an `endpoint` event", hint).at(Stage::connect);
}

Url find_message_url(sdk::EventStream& events, const sdk::Setup& setup) {
  const json::View setting = setup.settings["message_url"];
  if (setting && !setting.is_string()) {
    throw Error(Status::invalid, "`message_url` is not a text", "Write it as a URL or a path.").at(Stage::config);
  }
  const Url stream = Url::parse(events.response().url());
  const std::string announced = await_endpoint_event(events, setup.call);

  Url url;
  try {
    url = stream.resolve(setting.text(announced));
    // The query names this stream's session, which no setting can know.
    const size_t query = announced.find('?');
    if (setting && query != std::string::npos) {
      const std::string query_prefix = url.path() == url.target ? "?" : url.target.substr(url.path().size()) + '&';
      url = url.resolve(query_prefix + announced.substr(query + 1));
    }
  } catch (const Error& error) {
    throw Error(Status::protocol, "the address for messages is of no use: " + error.message, message_url_hint)
        .at(Stage::connect);
  }
  // A server behind a TLS proxy takes itself for plain HTTP.
  if (!setting && stream.secure() && !url.secure() && url.host == stream.host)
    url = Url::parse(stream.origin() + url.target);
  if (!url.same_origin(stream)) {
    throw Error(Status::denied,
                "messages would go to " + url.display() + ", which is not on the stream's origin " + stream.origin(),
                message_url_hint)
        .at(Stage::connect);
  }
  return url;
}

class SseTransport final : public Transport {
 public:
  static constexpr TransportTraits traits{.handshake_only = true};

  SseTransport(const sdk::Setup& setup, Receiver receiver)
      : client_(setup.host.service<HttpClient>(setup.call)),
        endpoint_(setup.endpoint),
        receiver_(receiver),
        events_(open_stream(client_, cookies_, setup)),
        message_url_(find_message_url(events_, setup).text()),
        reader_([this] { read_stream(); }) {}

  ~SseTransport() override {
    lifetime_.end();
    reader_.join();
  }

  void send(const Message& message, Receiver /*reply*/, Call call) override {
    lifetime_.run(call, [&](Call open) { post(message.json, open); });
  }

  void close() noexcept override { lifetime_.end(); }

 private:
  void post(std::string_view json, Call call) {
    HttpResponse response =
        cookies_.send(client_, endpoint_, {"POST", message_url_, {{"Content-Type", "application/json"}}, json}, call);
    if (response.ok()) {
      accepted_any_ = true;
      sdk::skip_rest(response, call);
      return;
    }
    Error error = sdk::refusal(response, call);
    if ((error.http_status == 404 || error.http_status == 410) && accepted_any_) {
      throw Error(Status::session_lost, "the server has forgotten the session: " + error.message).before_it_ran();
    }
    if (error.http_status == 404 || error.http_status == 405) error.hint = message_url_hint;
    throw std::move(error);
  }

  // A new stream would be a new session, so the end of this one is the end of the connection.
  void read_stream() noexcept {
    Error ending(Status::unavailable, "the server closed its event stream");
    try {
      events_.deliver_all(receiver_, lifetime_.call());
    } catch (const Error& error) {
      ending = error.status == Status::too_large
                   ? error
                   : Error(Status::unavailable, "the event stream broke: " + error.message);
    } catch (const std::exception& error) {
      ending = Error(Status::internal, error.what());
    }
    if (!lifetime_.ended()) receiver_.closed(ending);
  }

  HttpClient client_;
  sdk::CookieJar cookies_;
  Endpoint endpoint_;
  Receiver receiver_;
  sdk::Lifetime lifetime_;
  sdk::EventStream events_;
  std::string message_url_;
  std::atomic<bool> accepted_any_ = false;
  Task reader_;  // last, because it uses all the rest
};

}  // namespace
}  // namespace tenon::sse

TENON_PLUGIN(plugin) {
  plugin.use_tasks();
  plugin.add_transport<tenon::sse::SseTransport>("sse");
}
