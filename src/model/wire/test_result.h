#pragma once

#include "base/codec.h"
#include "model/gpu_test.h"

/// In a header, as farrier-burn's workers send results too.
template <>
inline constexpr auto farrier::codec::kFields<farrier::TestResult> = [](auto& test, auto field) {
  field("name", test.name);
  field("verdict", test.verdict);
  field("message", test.message);
  field("seconds", test.seconds);
  field("speed", test.speed);
  field("unit", test.unit);
  field("outlier", test.outlier);
};
