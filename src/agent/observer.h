#pragma once

#include "agent/log_follower.h"
#include "decide/faults/judge.h"
#include "host/rules.h"
#include "host/sensors/sampler.h"
#include "io/log.h"

namespace farrier::agent {

inline constexpr Duration kDefaultInterval = 10s;

/// All that it takes to watch one host.
struct Watch {
  io::Path root;
  host::Rules rules;
  host::Vendors vendors;
  WatchReadable watchReadable;
  host::StateFile file;
  Duration interval = kDefaultInterval;
};

/// Keeps the state's faults up with the kernel log and the sensors, with or without a cluster.
class Observer {
 public:
  /// `onChange` is first called when the log's backlog and one sample have been read.
  Observer(io::Loop& loop, Watch watch, io::Task onChange);

  [[nodiscard]] host::StateFile& file() { return file_; }
  [[nodiscard]] const AgentState& state() const { return file_.state; }
  [[nodiscard]] const HostSample& sample() const { return sampler_.latest(); }
  [[nodiscard]] std::int64_t samplesTaken() const { return samplesTaken_; }
  /// Why the kernel log cannot be read; empty if it can.
  [[nodiscard]] const std::string& logProblem() const { return follower_.problem(); }
  /// When each source was last read without a failure, by its name and GPU.
  [[nodiscard]] const std::map<std::pair<std::string, std::string>, Time>& lastGood() const {
    return lastGood_;
  }

  /// Gravest first, less the sensor faults of an earlier boot that are yet to be looked at again.
  [[nodiscard]] std::vector<Fault> faults() const;
  [[nodiscard]] std::vector<std::string> blindSpots() const;

  /// For after a change to the state from outside.
  void changed();
  void save();

 private:
  void pollLog();
  void takeSample();
  void judgeSample();

  io::Loop& loop_;
  Duration interval_;
  host::StateFile file_;
  host::RuleBook logRules_;
  io::Task onChange_;
  log::Complaints complaints_;
  AgentState saved_;
  LogFollower follower_;
  host::Sampler sampler_;
  decide::SensorJudge judge_;
  std::int64_t samplesTaken_ = 0;
  std::map<std::pair<std::string, std::string>, Time> lastGood_;
  io::Handle polling_;
  io::Handle sampling_;
  io::Handle saving_;
};

}  // namespace farrier::agent
