#pragma once

#include <algorithm>
#include <vector>

#include "model/fault.h"
#include "model/meta.h"

namespace farrier {

inline constexpr Duration kReportInterval = 5min;
inline constexpr Duration kSilentAfter = 3 * kReportInterval;

struct Gpu {
  std::string address;
  /// amd, intel or nvidia.
  std::string vendor;
  std::string deviceId;
  std::string model;
  /// Empty while no driver is bound.
  std::string driver;
  std::string serial;
  std::string uuid;
  std::string driverVersion;
  std::string firmware;

  bool operator==(const Gpu&) const = default;
};

enum class OrderOutcome : std::uint8_t {
  /// A last check said no. The same order may still be carried out later.
  Refused,
  Started,
  Failed,
};
constexpr auto enumNames(OrderOutcome /*tag*/) {
  return std::array{"Refused", "Started", "Failed"};
}

struct OrderResult {
  std::string id;
  OrderOutcome outcome = OrderOutcome::Refused;
  std::string message;
  Time time;

  bool operator==(const OrderResult&) const = default;
};

struct NodeReportStatus {
  std::string bootId;
  std::string agentVersion;
  Time updatedAt;
  std::vector<Gpu> gpus;
  std::vector<Fault> faults;
  /// Why a source cannot be read. While there is any, the lack of a fault proves nothing.
  std::vector<std::string> blindSpots;
  /// Readings that failed. Unlike a blind spot, they do not put the node's health in doubt.
  std::vector<std::string> unreadable;
  std::vector<OrderResult> orders;

  /// The GPUs that a test pod can be given, which leaves out those passed to virtual machines.
  [[nodiscard]] std::int64_t testableGpus() const {
    return std::ranges::count_if(gpus, [](const Gpu& gpu) { return gpu.driver != "vfio-pci"; });
  }
  bool operator==(const NodeReportStatus&) const = default;
};

/// What one node's agent sees.
struct NodeReport {
  static constexpr Resource kResource{kApiVersion, "NodeReport", "nodereports"};

  Meta meta;
  NodeReportStatus status;
};

}  // namespace farrier
