#pragma once

#include <array>

#include "model/fleet_policy.h"

namespace farrier::controller {

/// What an installation has the rights for. No policy can turn on what is off here.
struct Features {
  /// As a policy's sections, the chart's values and `--disable` have them.
  static constexpr std::array<std::string_view, 4> kNames{"remediation", "intake", "idleChecks",
                                                          "power"};

  bool remediation = true;
  bool intake = true;
  bool idleChecks = true;
  bool power = true;

  static Features without(const std::vector<std::string>& names);

  [[nodiscard]] bool runTests() const { return remediation || intake || idleChecks; }
  [[nodiscard]] bool changeNodes() const { return runTests() || power; }
};

/// The policy with those of its sections turned off, which its status then lists as ignored.
FleetPolicy limitedTo(const Features& features, FleetPolicy policy);

}  // namespace farrier::controller
