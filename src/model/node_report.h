#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "model/activity.h"
#include "model/fault.h"
#include "model/meta.h"
#include "model/power.h"

namespace farrier {

inline constexpr Duration kReportInterval = 5min;
inline constexpr Duration kSilentAfter = 3 * kReportInterval;

struct Gpu {
  std::string address;
  std::string vendor;
  std::string deviceId;
  std::string model;
  std::string driver;
  std::string serial;
  std::string uuid;
  std::string driverVersion;
  std::string firmware;
  std::string hive;

  bool operator==(const Gpu&) const = default;
};

/// One port of an RDMA device.
struct Nic {
  std::string name;
  std::string state;
  bool up = false;
  std::optional<double> gigabits;
  std::string firmware;

  bool operator==(const Nic&) const = default;
};

enum class OrderOutcome : std::uint8_t {
  /// The agent's last check failed. It may still carry out the same order later.
  Refused,
  Started,
  Failed,
  /// A reset has ended, and the report shows the GPUs as they are after it.
  Done,
};
constexpr auto enumNames(OrderOutcome /*tag*/) {
  return std::array{"Refused", "Started", "Failed", "Done"};
}

struct OrderResult {
  std::string id;
  OrderOutcome outcome = OrderOutcome::Refused;
  std::string message;
  Time time;

  bool operator==(const OrderResult&) const = default;
};

/// A pod with a process that has a GPU open.
struct GpuUser {
  std::string gpu;
  std::string podUid;

  auto operator<=>(const GpuUser&) const = default;
};

struct NodeReportStatus {
  std::string bootId;
  std::string agentVersion;
  Time updatedAt;
  std::vector<Gpu> gpus;
  std::vector<Fault> faults;
  std::vector<std::string> blindSpots;
  std::vector<std::string> unreadable;
  std::vector<OrderResult> orders;
  bool canReset = false;
  std::string rebootProblem;
  std::string resetProblem;
  std::string nvmlProblem;
  std::string driverFolder;
  std::map<std::string, std::int64_t> migInstances;
  std::vector<GpuUser> users;
  std::vector<Nic> nics;
  std::vector<std::string> unclaimedUse;
  bool blindToProcesses = false;
  std::map<std::string, double> counters;
  PowerReport power;
  std::optional<std::int64_t> clockSkewSeconds;
  /// A file of evidence can be fetched only by someone who knows its name.
  std::vector<std::string> evidence;
  std::vector<RankActivity> ranks;

  /// A test pod cannot be given a GPU that is passed to a virtual machine, or has MIG on and no
  /// instance.
  [[nodiscard]] bool isTestable(const Gpu& gpu) const {
    const auto instances = migInstances.find(gpu.address);
    return gpu.driver != "vfio-pci" && (instances == migInstances.end() || instances->second > 0);
  }
  [[nodiscard]] std::int64_t portsUp() const { return std::ranges::count(nics, true, &Nic::up); }
  [[nodiscard]] std::int64_t testableGpus() const {
    return std::ranges::count_if(gpus, [this](const Gpu& gpu) { return isTestable(gpu); });
  }
  bool operator==(const NodeReportStatus&) const = default;
};

/// Returns `addresses` and the other GPUs of their hives, sorted.
inline std::vector<std::string> resetWith(const std::vector<std::string>& addresses,
                                          const std::vector<Gpu>& gpus) {
  std::set<std::string> all(addresses.begin(), addresses.end());
  for (const Gpu& gpu : gpus) {
    for (const Gpu& other : gpus) {
      if (all.contains(gpu.address) && !gpu.hive.empty() && gpu.hive == other.hive)
        all.insert(other.address);
    }
  }
  return {all.begin(), all.end()};
}

/// What one node's agent sees.
struct NodeReport {
  static constexpr Resource kResource{kApiVersion, "NodeReport", "nodereports"};

  Meta meta;
  NodeReportStatus status;
  /// If a field has a value that this release does not know, this names the field and the value.
  std::string unknown;
};

}  // namespace farrier
