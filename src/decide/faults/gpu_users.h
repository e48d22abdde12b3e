#pragma once

#include <map>
#include <set>

#include "model/fault.h"
#include "model/readings.h"

namespace farrier::decide {

/// Remembers which pods have had each GPU open. By the time that a fault is seen, the GPU may no
/// longer list its processes, and they may have ended.
class RecentGpuUsers {
 public:
  void observe(const HostSample& sample);
  /// Names the GPU's pods in each fault that has happened since the last call. A line of the
  /// log that was read by `backlogReadAt` may be older than those pods, so its fault names none.
  void nameIn(std::vector<Fault>& faults, Time backlogReadAt = {});

 private:
  struct Users {
    std::set<std::string> latest;
    std::set<std::string> before;
  };

  std::map<std::string, Users> byGpu_;
  std::optional<Time> latestAt_;
  /// Nothing is known about the pods before this time.
  Time knownFrom_ = Time::max();
  /// When each fault had last happened at the last call, by its id.
  std::map<std::string, std::optional<Time>> lastSeen_;
};

}  // namespace farrier::decide
