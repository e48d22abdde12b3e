#pragma once

#include "kube/connection.h"
#include "model/fleet_policy.h"
#include "model/gpu_node.h"

namespace farrier::cli {

/// The nodes that are in intake, or lately were.
struct Delivery {
  /// Each has an intake.
  std::vector<GpuNode> nodes;
  std::map<IntakeStep, std::int64_t> steps;
  /// The nodes that have failed for each cause, whether or not they passed later.
  std::map<std::string, std::vector<std::string>> failures;
  /// Until the last burn-in ends, if none fails. Unset if that cannot be told.
  std::optional<Duration> timeLeft;
};

Delivery deliveryIn(std::vector<GpuNode> records, const std::vector<FleetPolicy>& policies,
                    Time now);
std::string describe(const Delivery& delivery);

Result<int> showIntake(kube::Connection& cluster, bool json);

}  // namespace farrier::cli
