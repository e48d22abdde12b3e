#pragma once

#include "model/power_policy.h"
#include "sim/power/jobs.h"

namespace farrier::sim {

/// The hardware, and the span that is measured. Times are in seconds.
struct Plant {
  GpuModel gpu;
  std::int64_t nodes = 32;
  std::int64_t gpusPerNode = 8;
  std::int64_t cpuNodes = 0;
  /// What a GPU node draws besides its GPUs and its two-socket host.
  double otherWatts = 500;
  /// With one, GPUs throttle at what their coolers can shed.
  std::optional<double> inletCelsius;
  double warmUp = 8 * 3600;
  double measured = 72 * 3600;

  /// The sum of every limit.
  [[nodiscard]] double ratedWatts() const;
};

inline constexpr double kCoresPerNode = 192;

/// One way to run the plant.
struct Arm {
  std::string name;
  PowerPolicy rules;
  Watts budget;
  /// It keeps the budget by switching nodes off, and caps nothing.
  bool switchesOff = false;
};

struct Yield {
  std::string name;
  double joules = 0;
  /// In seconds of one GPU under no cap.
  double work = 0;
  /// The seconds for which jobs held a GPU.
  double held = 0;
  double gpuNodeJoules = 0;
  /// The mean, with those that never began at what they had waited by the end.
  double waitSeconds = 0;
  double performanceJobsWaiting = 0;
  double peakWatts = 0;
  /// At even steps through the measured span.
  std::vector<double> watts;
};

/// With the shipped strategies, budgets and extender, beside a scheduler that packs GPUs.
Yield runPlant(const Plant& plant, const Arm& arm, const std::vector<PowerJob>& jobs,
               const WorkloadMix& mix);

}  // namespace farrier::sim
