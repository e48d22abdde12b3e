#include "burn/judge/speed.h"

#include <algorithm>

namespace farrier::burn {

std::string formatSpeed(double speed) {
  return speed >= 100 ? fmt::format("{:.0f}", speed) : fmt::format("{:.3g}", speed);
}

std::optional<Shortfall> shortfallOf(double speed, std::string_view unit,
                                     const std::vector<Yardstick>& yardsticks) {
  std::optional<Shortfall> gravest;
  for (const auto& [name, wanted, tolerance] : yardsticks) {
    const auto isBelow = [&, full = wanted](std::int64_t percent) {
      return speed * 100 < full * static_cast<double>(percent);
    };
    const bool fails = isBelow(tolerance.failBelow);
    if (!fails && (gravest || !isBelow(tolerance.outlierBelow))) continue;
    gravest = {fails,
               fmt::format("{} {} is {:.0f}% of {} ({})", formatSpeed(speed), unit,
                           speed * 100 / wanted, name, formatSpeed(wanted)),
               &name == &yardsticks.front().name};
    if (fails) break;
  }
  return gravest;
}

std::optional<Shortfall> shortfallOf(const Contender& one, const std::vector<Contender>& all,
                                     Tolerance twins) {
  const auto speed = one.result->speed;
  if (!speed || one.result->verdict != Verdict::Passed) return std::nullopt;
  std::vector<double> others;
  for (const Contender& other : all) {
    if (const auto theirs = other.result->speed; theirs && &other != &one && other.kind == one.kind)
      others.push_back(*theirs);
  }
  std::ranges::sort(others);
  std::vector<Yardstick> yardsticks;
  // The upper median, so that half of a node's GPUs cannot vouch for each other.
  if (!others.empty()) yardsticks.push_back({"its twins", others[others.size() / 2], twins});
  if (one.baseline) yardsticks.push_back({"the baseline", *one.baseline, kBaselineTolerance});
  return shortfallOf(*speed, one.result->unit, yardsticks);
}

void judgeSpeeds(const std::vector<Contender>& all, Tolerance twins) {
  for (const Contender& one : all) {
    const auto shortfall = shortfallOf(one, all, twins);
    if (!shortfall) continue;
    TestResult& result = *one.result;
    result.outlier = true;
    result.message = shortfall->message;
    if (!one.handicap.empty()) result.message += ", " + one.handicap;
    if (shortfall->fails)
      result.verdict = one.handicap.empty() ? Verdict::Failed : Verdict::Inconclusive;
  }
}

}  // namespace farrier::burn
