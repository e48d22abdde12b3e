#pragma once

#include "sim/power/plant.h"

namespace farrier::sim {

struct StudyOptions {
  /// Joulie's published benchmark, in place of the hardware, the jobs and the strategies below.
  bool joulie = false;
  std::string model = "H100 SXM";
  Plant plant;
  Duration length = 72h;
  std::uint64_t seed = 1;
  double loadPercent = 90;
  double performancePercent = 0;
  /// Of the sum of every limit; 0 for none.
  double budgetPercent = 70;
  std::vector<std::string> workloads;
  std::string traceFile;
  std::vector<std::string> policyFiles;
};

/// The same jobs under each strategy. The first is no management.
struct Study {
  Plant plant;
  Watts budget;
  std::vector<Yield> yields;
};

Result<Study> runStudy(const StudyOptions& options);

}  // namespace farrier::sim
