#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "io/backoff.h"

namespace farrier::kube {

/// Hands out keys to work on: each key to one worker at a time, a bounded number at once, urgent
/// ones first. A key added many times while it waits is worked on once.
class WorkQueue {
 public:
  struct Outcome {
    /// Brings the key back after a delay that grows with each failure in a row.
    bool failed = false;
    std::optional<Duration> againAfter;
  };
  using Done = std::function<void(Outcome)>;
  /// Must call `done` once, and may do so before it returns.
  using Worker = std::function<io::Handle(const std::string& key, Done done)>;

  WorkQueue(io::Loop& loop, std::size_t maxRunning, Worker worker)
      : loop_(loop), maxRunning_(maxRunning), worker_(std::move(worker)) {}

  void add(const std::string& key, bool urgent = false);

 private:
  struct Entry {
    bool wanted = false;
    bool urgent = false;
    bool running = false;
    io::Backoff backoff{20ms, 10s};
    io::Handle timer;
    io::Handle work;
  };

  void enqueue(const std::string& key, bool urgent);
  void schedule();
  void startNext();
  void finish(const std::string& key, Outcome outcome);

  io::Loop& loop_;
  std::size_t maxRunning_;
  Worker worker_;
  std::size_t running_ = 0;
  std::map<std::string, Entry> entries_;
  // A key promoted to `urgent_` stays in `normal_` too, and is passed over there.
  std::deque<std::string> urgent_;
  std::deque<std::string> normal_;
  io::Handle next_;
};

}  // namespace farrier::kube
