// MCP's stdio transport: one message a line, to and from a child process.
#include <atomic>
#include <condition_variable>
#include <optional>
#include <string>
#include <string_view>
#include <tenon/endpoint.hpp>
#include <tenon/mutex.hpp>
#include <tenon/sdk/line_splitter.hpp>
#include <tenon/sdk/plugin.hpp>
#include <thread>

#include "child.hpp"

namespace tenon::stdio {
namespace {

/// A StderrLog writes a server's stderr to its log, line by line. The rest of an overlong line is dropped.
class StderrLog {
 public:
  explicit StderrLog(Endpoint endpoint) : endpoint_(endpoint) {}

  void feed(std::string_view bytes) {
    for (;;) {
      const size_t end = bytes.find('\n');
      line_.append(bytes.substr(0, std::min(end, max_line_bytes - line_.size())));
      if (end == std::string_view::npos) return;
      flush();
      bytes.remove_prefix(end + 1);
    }
  }

  /// Logs the line so far, finished or not.
  void flush() {
    if (line_.ends_with('\r')) line_.pop_back();
    if (!line_.empty()) endpoint_.log(LogLevel::child_stderr, line_);
    line_.clear();
  }

 private:
  static constexpr size_t max_line_bytes = size_t{8} * 1024;

  Endpoint endpoint_;
  std::string line_;
};

/// How long a write that found stdin closed waits to learn why. It is bounded, because the thread that would learn it
/// may be the one that waits.
constexpr Millis explanation_wait{500};

Child launch(const sdk::Setup& setup) try {
  return {std::string(setup.host.directory()) + "/" TENON_STDIO_LAUNCHER, Command(setup.settings), setup.call};
} catch (Error& error) {
  throw std::move(error).at(Stage::launch).before_it_ran();
}

class StdioTransport final : public Transport, private Child::Listener {
 public:
  StdioTransport(const sdk::Setup& setup, Receiver receiver)
      : endpoint_(setup.endpoint),
        receiver_(receiver),
        lines_(endpoint_.max_message_bytes()),
        stderr_(endpoint_),
        child_(launch(setup)),
        reader_([this] { child_.listen(*this); }) {}

  ~StdioTransport() override {
    close();
    reader_.join();
  }

  void send(const Message& message, Receiver /*reply*/, Call call) override {
    size_t written = 0;
    try {
      call.check();
      const WriteLock write_lock(*this, call);
      write_line(message.json, written, call);
    } catch (Error& error) {
      error.not_run = written == 0;
      throw;
    }
  }

  void close() noexcept override {
    receiver_closed_ = true;
    end({Status::unavailable, "the connection was closed"});
  }

 private:
  /// A WriteLock is the exclusive right to write to the server. Unlike with a mutex, the wait for it ends with the call
  /// or the connection.
  class WriteLock {
   public:
    WriteLock(StdioTransport& transport, Call call) : transport_(transport) {
      wait_until(call, transport_.mutex_, transport_.changed_, [&]() TENON_REQUIRES(transport_.mutex_) {
        if (transport_.ending_) throw transport_.closed_error();
        return !std::exchange(transport_.writing_, true);
      });
    }
    ~WriteLock() {
      UniqueLock lock(transport_.mutex_);
      transport_.writing_ = false;
      lock.unlock();
      transport_.changed_.notify_one();  // only writers can be waiting, and each wakes the next
    }
    WriteLock(const WriteLock&) = delete;
    WriteLock& operator=(const WriteLock&) = delete;

   private:
    StdioTransport& transport_;
  };

  void write_line(std::string_view json, size_t& written, Call call) {
    try {
      if (child_.write(json, "\n", written, call)) return;
    } catch (const Error&) {
      // The next message would be taken for the rest of this one.
      if (written > 0) end({Status::unavailable, "the server stopped reading in the middle of a message"});
      throw;
    }
    UniqueLock lock(mutex_);
    changed_.wait_for(lock, explanation_wait, [&]() TENON_REQUIRES(mutex_) { return ending_.has_value(); });
    throw closed_error();
  }

  Error closed_error() const TENON_REQUIRES(mutex_) {
    return {Status::unavailable, ending_ ? ending_->message : "the server no longer reads its standard input"};
  }

  /// Ends the connection, and returns the first reason that was given.
  Error end(Error why) {
    const MutexLock lock(mutex_);
    if (!ending_) ending_ = std::move(why);
    child_.hang_up();
    changed_.notify_all();
    return *ending_;
  }

  void end_and_report(Error why) {
    const Error first = end(std::move(why));
    if (!receiver_closed_.exchange(true)) receiver_.closed(first);
  }

  void deliver(std::string_view line) {
    if (!receiver_closed_) receiver_.deliver(line);
  }

  bool on_stdout(std::string_view bytes) override {
    if (lines_.feed(bytes, [this](std::string_view line) { deliver(line); })) return true;
    end_and_report(endpoint_.message_too_large());
    return false;
  }

  void on_stderr(std::string_view bytes) override { stderr_.feed(bytes); }
  void on_stderr_idle() override { stderr_.flush(); }

  void on_end(const std::string& how) override {
    if (!lines_.partial().empty()) deliver(lines_.partial());
    end_and_report({Status::unavailable, how});
  }

  Endpoint endpoint_;
  Receiver receiver_;
  sdk::LineSplitter lines_;
  StderrLog stderr_;
  std::atomic<bool> receiver_closed_ = false;  // the receiver is to hear no more

  Mutex mutex_;
  std::condition_variable changed_;
  bool writing_ TENON_GUARDED_BY(mutex_) = false;
  std::optional<Error> ending_ TENON_GUARDED_BY(mutex_);

  Child child_;
  std::thread reader_;  // last, because it uses all the rest
};

}  // namespace
}  // namespace tenon::stdio

TENON_PLUGIN(plugin) { plugin.add_transport<tenon::stdio::StdioTransport>("stdio"); }
