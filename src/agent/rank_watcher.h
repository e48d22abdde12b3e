#pragma once

#include <deque>

#include "model/pod.h"
#include "model/readings.h"
#include "model/usage.h"

namespace farrier::agent {

/// Follows what each pod of a job does with its GPUs, from sample to sample. The nodes of a job
/// take their samples at different times, so it reports only what has lasted.
class RankWatcher {
 public:
  /// `usage` must be that of the same sample.
  void observe(const HostSample& sample, const Usage& usage,
               const std::map<std::string, Pod>& pods);
  [[nodiscard]] const std::vector<RankActivity>& ranks() const { return ranks_; }

 private:
  struct History {
    /// By address: the last samples in which the GPU worked.
    std::map<std::string, std::deque<WorkingGpu>> working;
    Readings firstErrors;
    std::int64_t quietSamples = 0;
    Time quietSince;
  };

  static RankActivity follow(const Pod& pod, const HostSample& sample, const Usage& usage,
                             bool hasTraffic, History& history);

  /// By the pod's uid.
  std::map<std::string, History> histories_;
  std::vector<RankActivity> ranks_;
  Time lastTime_;
  Reading lastTrafficBytes_;
};

}  // namespace farrier::agent
