#include "burn/judge/speed.h"

#include <algorithm>

namespace farrier::burn {

std::string formatSpeed(double speed) {
  return speed >= 100 ? fmt::format("{:.0f}", speed) : fmt::format("{:.3g}", speed);
}

std::string describeShare(double speed, std::string_view unit, const ReferenceSpeed& reference) {
  return fmt::format("{} {} is {:.0f}% of {} ({})", formatSpeed(speed), unit,
                     speed * 100 / reference.speed, reference.name, formatSpeed(reference.speed));
}

std::optional<Shortfall> shortfallOf(double speed, std::string_view unit,
                                     const std::vector<ReferenceSpeed>& references) {
  std::optional<Shortfall> worst;
  for (const ReferenceSpeed& reference : references) {
    const auto isBelow = [&](std::int64_t percent) {
      return speed * 100 < reference.speed * static_cast<double>(percent);
    };
    const bool fails = isBelow(reference.tolerance.failBelow);
    if (!fails && (worst || !isBelow(reference.tolerance.outlierBelow))) continue;
    worst = {fails, describeShare(speed, unit, reference), &reference == &references.front()};
    if (fails) break;
  }
  if (!worst) return std::nullopt;
  for (const ReferenceSpeed& reference : references) {
    const double pass = reference.speed * static_cast<double>(reference.tolerance.failBelow) / 100;
    if (speed < pass) worst->shareOfPass = std::min(worst->shareOfPass, speed / pass);
  }
  return worst;
}

std::optional<Shortfall> shortfallOf(const Measurement& one, const std::vector<Measurement>& all,
                                     Tolerance peers) {
  const auto speed = one.result->speed;
  if (!speed || one.result->verdict != Verdict::Passed) return std::nullopt;
  std::vector<double> others;
  for (const Measurement& other : all) {
    if (const auto theirs = other.result->speed; theirs && &other != &one && other.kind == one.kind)
      others.push_back(*theirs);
  }
  std::ranges::sort(others);
  std::vector<ReferenceSpeed> references;
  // The upper median is used, so that slow GPUs are still found when half of the node's GPUs are
  // slow.
  if (!others.empty()) references.push_back({"its peers", others[others.size() / 2], peers});
  if (one.baseline) references.push_back({"the baseline", *one.baseline, kBaselineTolerance});
  return shortfallOf(*speed, one.result->unit, references);
}

void judgeSpeeds(const std::vector<Measurement>& all, Tolerance peers, double cpuWaitShare) {
  for (const Measurement& one : all) {
    const auto shortfall = shortfallOf(one, all, peers);
    if (!shortfall) continue;
    markShortfall(*one.result, *shortfall,
                  shortfall->mayFailByWaiting(cpuWaitShare) ? kBusyCpus : one.knownLimit);
  }
}

}  // namespace farrier::burn
