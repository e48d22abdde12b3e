#pragma once

#include <set>

#include "base/table.h"
#include "model/fleet_policy.h"
#include "model/gpu_node.h"

namespace farrier::view {

/// The nodes that are in intake, or recently were.
struct Delivery {
  /// Each has an intake.
  std::vector<GpuNode> nodes;
  /// A node whose intake was waived counts in `waived`, and not under Done.
  std::map<IntakeStep, std::int64_t> steps;
  std::int64_t waived = 0;
  /// The nodes that have failed for each cause, whether or not they passed later.
  std::map<std::string, std::vector<std::string>> failures;
  /// The nodes that have passed intake. Any failure of theirs has been fixed since.
  std::set<std::string> passed;
  /// The time until the last burn-in ends, if none fails. Unset if it cannot be estimated.
  std::optional<Duration> timeLeft;
};

Delivery deliveryIn(std::vector<GpuNode> gpuNodes, const std::vector<FleetPolicy>& policies,
                    Time now);
/// "5 nodes: 2 quarantined, 3 released.", and the time that is left.
std::string progressOf(const Delivery& delivery);
std::string describe(const Delivery& delivery, const Screen& screen = {});
Json asJson(const Delivery& delivery);

/// The step as it is stored, or Waived.
std::string_view stepNameOf(const Intake& intake);

std::string rateOf(std::optional<double> gigabits);
Table tableOfRails(const std::vector<Pairing>& pairings);

}  // namespace farrier::view
