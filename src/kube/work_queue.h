#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "io/backoff.h"

namespace farrier::kube {

/// Hands out keys to work on. Each key goes to one worker at a time, and a key that is added many
/// times while it waits is worked on once.
///
/// Urgent and normal keys each have `maxRunning` workers, so an urgent key does not wait for other
/// keys' normal work to end. Normal keys also wait while urgent work is under way, since both load
/// the same API server. After kLongestYield they stop waiting until they have all been started, so
/// that urgent work cannot starve them.
class WorkQueue {
 public:
  static constexpr Duration kLongestYield = 5s;

  struct Outcome {
    /// Brings the key back after a delay that grows with each failure in a row.
    bool failed = false;
    std::optional<Duration> againAfter;
    /// The key comes back as urgent. So does an urgent key whose work has failed.
    bool urgent = false;
  };
  using Done = std::function<void(Outcome)>;
  /// Must call `done` once, and may do so before it returns.
  using Worker = std::function<io::Handle(const std::string& key, Done done)>;

  WorkQueue(io::Loop& loop, std::size_t maxRunning, Worker worker)
      : loop_(loop), maxRunning_(maxRunning), worker_(std::move(worker)) {}

  void add(const std::string& key, bool urgent = false);
  /// Adds the key after `delay`. Further calls for it until then change nothing, so a burst of
  /// changes is worked on once.
  void addAfter(const std::string& key, Duration delay);
  /// Whether work that can wait, in this queue or outside it, should wait now.
  [[nodiscard]] bool isYielding() const;

 private:
  struct Entry {
    bool wanted = false;
    bool urgent = false;
    bool running = false;
    bool runsAsUrgent = false;
    /// The worker has returned and will call `done` later, so it is waiting for a server.
    bool awaitsServer = false;
    io::Backoff backoff{20ms, 10s};
    io::Handle timer;
    io::Handle work;
  };

  void enqueue(const std::string& key, bool urgent);
  void schedule();
  [[nodiscard]] bool isBusyWithUrgent() const;
  [[nodiscard]] bool canStart(bool urgent) const;
  void startNext();
  void finish(const std::string& key, Outcome outcome);

  io::Loop& loop_;
  std::size_t maxRunning_;
  Worker worker_;
  std::size_t runningUrgent_ = 0;
  std::size_t runningNormal_ = 0;
  /// Unset once no urgent work is under way and no normal key is waiting.
  std::optional<Duration> yieldingSince_;
  std::optional<Duration> urgentEndedAt_;
  std::map<std::string, Entry> entries_;
  // A key promoted to `urgent_` stays in `normal_` too, and is passed over there.
  std::deque<std::string> urgent_;
  std::deque<std::string> normal_;
  std::map<std::string, io::Handle> delayed_;
  io::Handle next_;
  io::Handle yieldEnds_;
};

}  // namespace farrier::kube
