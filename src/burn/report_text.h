#pragma once

#include "model/gpu_test.h"

namespace farrier::burn {

/// Each distinct finding and note once, with the GPUs that it is about.
std::vector<std::string> remarksOn(const BurnReport& report);

/// For people: a table of tests by GPU, the link matrix, the findings and notes, and the verdict.
std::string reportText(const BurnReport& report);

}  // namespace farrier::burn
