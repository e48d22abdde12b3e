#pragma once

#include "model/gpu_node.h"

/// Whether a node needs a person, and how soon.
namespace farrier::view {

// The controller stores the other reasons in the GpuNode. These follow from the rest of its status.
/// The node is faulty and takes jobs, because something keeps Farrier from tainting it.
inline constexpr std::string_view kFaultObserved = "FaultObserved";
inline constexpr std::string_view kQuarantineNotEnforced = "QuarantineNotEnforced";
inline constexpr std::string_view kTestFailed = "TestFailed";
inline constexpr std::string_view kNotReady = "NotReady";
inline constexpr std::string_view kHealthUnknown = "HealthUnknown";

/// Why the node needs a person, in one word; empty if it does not.
std::string attentionOf(const GpuNode& gpuNode);

/// Whether Farrier lets new jobs start on the node.
bool takesJobs(const GpuNode& gpuNode);

/// Whether a node that needs a person needs one now, and cannot wait for working hours.
bool isCritical(const GpuNode& gpuNode);

/// The names are those of the label `severity` in Prometheus.
inline const char* severityName(bool critical) {
  return critical ? "critical" : "warning";
}

}  // namespace farrier::view
