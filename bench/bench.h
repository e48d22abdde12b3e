#pragma once

#include <sys/resource.h>

#include <cstdio>

#include "support/helpers.h"

namespace farrier::bench {

using testing::must;

inline double percentile(std::vector<double> samples, std::size_t percent) {
  std::ranges::sort(samples);
  return samples.at(samples.size() * percent / 100);
}

inline std::string against(double value, double target) {
  return fmt::format("(target {}: {})", target, value <= target ? "met" : "missed");
}

/// User and system time, of this process or of the children that it has waited for.
inline double cpuSeconds(int who) {
  rusage usage{};
  ::getrusage(who, &usage);
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_usec) / 1e6);
  };
  return seconds(usage.ru_utime) + seconds(usage.ru_stime);
}

inline int report(void (*measure)()) noexcept {
  try {
    measure();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench: %s\n", error.what());
    return 1;
  }
}

}  // namespace farrier::bench
