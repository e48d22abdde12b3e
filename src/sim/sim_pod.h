#pragma once

#include <vector>

#include "model/pod.h"

namespace farrier::sim {

/// A Pod as a kubelet needs it: with the command of its first container.
struct SimPod : Pod {
  std::string container;
  std::string image;
  std::vector<std::string> argv;
  /// The simulated job that it belongs to, if any.
  std::string job;
  bool isIdleCheck = false;
};

inline constexpr std::string_view kJobLabel = "sim.farrier.dev/job";

}  // namespace farrier::sim

template <>
farrier::sim::SimPod farrier::fromJson<farrier::sim::SimPod>(JsonView json);
