#pragma once

#include "host/kernel_log/detector.h"
#include "host/kernel_log/live_log.h"
#include "host/state_file.h"
#include "io/loop.h"

namespace farrier::agent {

/// Calls back whenever a descriptor is readable.
using WatchReadable = std::function<io::Handle(int fd, io::Task)>;

/// Keeps the state's faults up with the kernel log.
class LogFollower {
 public:
  /// `onRead` is called after each stretch of reading, and after a failure to read.
  LogFollower(io::Loop& loop, WatchReadable watchReadable, io::Path root,
              const host::RuleBook& rules, host::StateFile& file, io::Task onRead);

  /// Opens the log if it is not open, and reads what is new.
  void poll();

  /// Why the log cannot be read; empty if it can.
  [[nodiscard]] const std::string& problem() const { return problem_; }
  /// Still going through what the log held when it was opened, so the faults are not yet whole.
  [[nodiscard]] bool isReplaying() const { return log_ && replaying_; }

 private:
  void read();
  void take(const host::Record& record);

  io::Loop& loop_;
  WatchReadable watchReadable_;
  io::Path root_;
  host::Detector detector_;
  host::StateFile& file_;
  io::Task onRead_;
  std::optional<host::LiveLog> log_;
  std::string problem_;
  bool replaying_ = true;
  bool inHistory_;
  io::Handle wakeUp_;
  io::Handle nextStretch_;
};

}  // namespace farrier::agent
