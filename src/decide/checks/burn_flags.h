#pragma once

#include "decide/decision.h"

namespace farrier::decide {

/// The flags of `farrier-burn run` that say what to test. Each is one word.
std::vector<std::string> burnFlagsFor(const StartTestPod& start);

}  // namespace farrier::decide
