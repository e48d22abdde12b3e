#pragma once

#include "model/gpu_test.h"

namespace farrier::burn {

/// Thresholds, in percent of the reference speed.
struct Tolerance {
  std::int64_t outlierBelow = 85;
  /// A link that has lost a PCIe generation, or half its lanes, reaches 50 %.
  std::int64_t failBelow = 60;
};

/// A baseline was measured with another program, so only a gross shortfall fails.
inline constexpr Tolerance kBaselineTolerance{75, 40};

/// A speed that a measurement is compared with.
struct ReferenceSpeed {
  /// Completes a phrase such as "40% of".
  std::string name;
  double speed = 0;
  Tolerance tolerance;
};

struct Shortfall {
  bool fails = false;
  std::string message;
  /// The speed missed the first reference speed, which is that of the peers if there are any.
  bool isByFirst = false;
  /// The speed as a share of the lowest speed that would not fail.
  double shareOfPass = 1;

  /// A narrow miss of a baseline is not retried, since every GPU of the model may always miss it.
  [[nodiscard]] bool isWorthRetrying() const { return fails || isByFirst; }

  /// The speed fails, but might not if the worker had never waited for a CPU.
  [[nodiscard]] bool mayFailByWaiting(double cpuWaitShare) const {
    return fails && shareOfPass >= 1 - cpuWaitShare;
  }
};

inline constexpr const char* kBusyCpus = "while the host's CPUs were too busy for a fair test";

/// Such as "120 GB/s is 26% of the baseline (460)".
std::string describeShare(double speed, std::string_view unit, const ReferenceSpeed& reference);

/// Returns the most serious shortfall, if the speed is an outlier against any of the references.
std::optional<Shortfall> shortfallOf(double speed, std::string_view unit,
                                     const std::vector<ReferenceSpeed>& references);

/// Marks a TestResult or a LinkResult as an outlier. A shortfall that fails makes the result
/// Failed, or Inconclusive if a `knownLimit` could explain it.
void markShortfall(auto& result, const Shortfall& shortfall, const std::string& knownLimit) {
  result.outlier = true;
  result.message = shortfall.message;
  if (!knownLimit.empty()) result.message += ", " + knownLimit;
  if (shortfall.fails)
    result.verdict = knownLimit.empty() ? Verdict::Failed : Verdict::Inconclusive;
}

/// One GPU's result, to be compared with the other GPUs' results in the same test.
struct Measurement {
  TestResult* result = nullptr;
  /// GPUs of the same kind are peers.
  std::string kind;
  std::optional<double> baseline;
  /// Something other than a fault that slows the GPU, such as a power cap.
  std::string knownLimit;
};

std::optional<Shortfall> shortfallOf(const Measurement& one, const std::vector<Measurement>& all,
                                     Tolerance peers);

/// Marks the outliers among results that have passed. The slowest fail, or are Inconclusive if they
/// have a known limit or if waiting for a CPU could explain their speed.
void judgeSpeeds(const std::vector<Measurement>& all, Tolerance peers, double cpuWaitShare = 0);

/// Three figures or so: "795", "48.2", "0.0123".
std::string formatSpeed(double speed);

}  // namespace farrier::burn
