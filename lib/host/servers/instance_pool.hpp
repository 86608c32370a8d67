#pragma once

#include <map>
#include <tenon/mutex.hpp>

#include "host/servers/instance.hpp"

namespace tenon {

/// All that runs of one server. It passes to the next reading of the config if the server is the same there.
class InstancePool {
 public:
  InstancePool(std::shared_ptr<const Context> context, std::string server, std::filesystem::path log_file);
  /// Stops all at once.
  ~InstancePool();
  InstancePool(const InstancePool&) = delete;
  InstancePool& operator=(const InstancePool&) = delete;

  ServerLog& log() { return log_; }

  /// An instance is in use, and so is never dropped, while someone holds it.
  std::shared_ptr<Instance> instance_for(InstanceKey instance_key);
  std::vector<std::shared_ptr<Instance>> all();

  /// Counts as a connection while it is being made.
  using Reservation = std::shared_ptr<void>;
  /// Makes room by stopping an unused connection that no client owns, or one of an idle Occupant. Else throws.
  [[nodiscard]] Reservation reserve(size_t max_instances, const InstanceKey& newcomer);

  void drop_idle(Millis idle_timeout);

  /// What the connections were last opened with. Empty if there has been none.
  std::string identity() const;
  void note_identity(std::string identity);

  /// A fault of the server's is forgotten after a while, or a load balancer would never try this gateway again.
  std::optional<Error> failure() const;
  void note_outcome(std::optional<Error> failure);

  /// Masks secrets, and adds the server's name, the stage, the tail of stderr and what to do.
  Error explained(Error error, Stage stage);

 private:
  const std::shared_ptr<const Context> context_;
  const std::string server_;
  ServerLog log_;
  const Reservation reservations_ = std::make_shared<char>();

  mutable Mutex mutex_;
  std::string identity_ TENON_GUARDED_BY(mutex_);
  std::optional<Error> failure_ TENON_GUARDED_BY(mutex_);
  Clock::time_point failed_at_ TENON_GUARDED_BY(mutex_);
  std::map<std::string, std::shared_ptr<Instance>> instances_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon
