#pragma once

#include "model/gpu_test.h"

namespace farrier::burn {

/// For people: a table of tests by GPU, the link matrix, the findings and notes, and the verdict.
std::string reportText(const BurnReport& report);

}  // namespace farrier::burn
