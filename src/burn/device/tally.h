#pragma once

#include <numeric>

#include "burn/device/device.h"

namespace farrier::burn {

/// A Tally as the kernels keep it.
struct DeviceTally {
  static constexpr std::uint32_t kNone = 0xffffffffU;

  std::uint32_t wrongWords = 0;
  std::uint32_t firstWrong = kNone;
  /// Threads that all added to one word would wait on each other.
  std::array<std::uint32_t, 64> checksums{};

  [[nodiscard]] Tally total() const {
    return {wrongWords, firstWrong == kNone ? std::nullopt : std::optional(firstWrong),
            std::reduce(checksums.begin(), checksums.end())};
  }
};

}  // namespace farrier::burn
