#pragma once

#include "host/host.h"
#include "host/kernel_log/detector.h"
#include "host/state_file.h"

namespace farrier::agent {

/// Reads the kernel log, and updates the state's faults from it.
class LogFollower {
 public:
  /// `onRead` is called after each batch of lines, and after a failure to read.
  LogFollower(io::Loop& loop, host::Host& host, const host::RuleBook& rules, host::StateFile& file,
              io::Task onRead);

  /// Opens the log if it is not open, and reads what is new.
  void poll();
  /// Opens the log again on the loop's next turn. Call this after the state has been replaced.
  void rewind();

  /// Why the log cannot be read; empty if it can.
  [[nodiscard]] const std::string& problem() const { return problem_; }
  /// True while the lines that were in the log when it was opened are still being read. Until then
  /// the list of faults is incomplete.
  [[nodiscard]] bool isReplaying() const { return replaying_ && problem_.empty(); }
  /// When it last took a line that may have been written before the agent started.
  [[nodiscard]] Time backlogReadAt() const { return backlogReadAt_; }

 private:
  void read();
  void take(const host::Record& record);

  io::Loop& loop_;
  host::Host& host_;
  host::Detector detector_;
  host::StateFile& file_;
  io::Task onRead_;
  std::string problem_;
  bool open_ = false;
  bool replaying_ = true;
  bool inHistory_;
  bool inBacklog_ = true;
  Time backlogReadAt_;
  io::Handle nextBatch_;
};

}  // namespace farrier::agent
