#include "callback.hpp"

#include <Poco/String.h>
#include <fmt/core.h>

#include <thread>

#include "jose.hpp"

namespace tenon::oauth {

Callback::Callback(const Context& context, int preferred_port, Call call) : context_(context), state_(random_token()) {
  const int pinned = context.settings.callback_port;
  try {
    listen(pinned != 0 ? pinned : preferred_port, call);
  } catch (const Error& error) {
    if (error.status != Status::unavailable || (pinned == 0 && preferred_port == 0)) throw;
    if (pinned != 0) {
      throw Error(Status::auth_required, fmt::format("the callback port {} cannot be used: {}", pinned, error.message),
                  "Stop what is using it, or change `auth.callback_port`.");
    }
    listen(0, call);
  }
}

void Callback::listen(int port, Call call) {
  const std::string& host = context_.settings.callback_host;
  json::Object where;
  where.add("host", host == "localhost" ? "127.0.0.1" : host).add("port", port).add("max_connections", 32);
  const HttpListener& listener = listener_.emplace(
      context_.host.service<HttpServer>(call), where.view(), [this](const HttpExchange& exchange) { serve(exchange); },
      call);
  redirect_uri_ = context_.settings.redirect_uri(listener.port());
}

void Callback::serve(const HttpExchange& exchange) {
  const Pairs headers{{"Content-Type", "text/plain; charset=utf-8"},
                      {"X-Content-Type-Options", "nosniff"},
                      {"Cache-Control", "no-store"}};
  if (exchange.method() != "GET" || exchange.path() != context_.settings.callback_path) {
    return exchange.respond(404, headers, "Not found.\n");
  }
  Form answer = Form::of_query(exchange.target());
  if (answer.get("state") != state_) {
    return exchange.respond(400, headers, "This is not the sign-in that Tenon is waiting for.\n");
  }
  try {
    exchange.respond(200, headers,
                     answer.has("code") ? "Tenon has the provider's answer. You can close this tab.\n"
                                        : "The sign-in did not succeed. Tenon shows why where you started it.\n");
  } catch (const Error&) {
    // The answer counts even if the browser has left.
  }
  accept(std::move(answer));
}

void Callback::read_pasted(Call call) {
  try {
    for (;;) {
      const std::string address = Poco::trim(context_.interaction.read_callback(context_.endpoint, call));
      if (address.empty()) return;
      Form answer = Form::of_query(address);
      if (answer.get("state") == state_) return accept(std::move(answer));
      context_.endpoint.log(
          LogLevel::warning,
          "that address is not from this sign-in; paste the whole one that starts with " + redirect_uri_);
      call.sleep(Millis(100));
    }
  } catch (const Error&) {
    // The input has ended, or the browser was first.
  }
}

void Callback::accept(Form answer) {
  const MutexLock lock(mutex_);
  if (!answer_) answer_ = std::move(answer);
  answered_.notify_all();
}

Form Callback::await(Call call) {
  CallScope pasting(call);
  std::jthread reader;
  if (context_.interaction.can_paste(call)) {
    reader = std::jthread([&](const std::stop_token& stop) {
      const std::stop_callback cancel(stop, [&] { pasting.cancel(); });
      read_pasted(pasting);
    });
  }
  Form answer;
  wait_until(call, mutex_, answered_, [&]() TENON_REQUIRES(mutex_) {
    if (answer_) answer = *answer_;
    return answer_.has_value();
  });
  return answer;
}

}  // namespace tenon::oauth
