#pragma once

#include <algorithm>
#include <optional>
#include <vector>

/// When a GPU's reading stands out from those of its peers, in one node or in one job.
namespace farrier::decide {

/// An idle GPU lowers its clock and its draw by design, so only busy ones are compared.
inline constexpr double kBusyPercent = 80;
inline constexpr double kHotterByCelsius = 12;
inline constexpr double kLowClockShare = 0.85;
inline constexpr double kLowDrawShare = 0.75;

/// Unset if there are fewer than `least` values.
inline std::optional<double> medianOf(std::vector<double> values, std::size_t least) {
  if (values.empty() || values.size() < least) return std::nullopt;
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

}  // namespace farrier::decide
