#pragma once

#include "model/gpu_test.h"
#include "model/pod.h"

namespace farrier::decide {

struct Judgement {
  Verdict verdict = Verdict::Inconclusive;
  /// A whole sentence.
  std::string reason;
  std::vector<GpuVerdict> gpus;
};

Judgement inconclusive(std::string_view why);

/// Judges a test pod that has ended. Passing takes a clean exit and a pass for each of the GPUs.
Judgement judge(const Pod& pod, std::int64_t expectedGpus);

/// A finished test as JSON, in the 1,024 bytes of an Event's note. Each GPU has its verdict if
/// that fits; otherwise those left out, the good ones first, are counted.
std::string eventNote(const GpuTest& test);

}  // namespace farrier::decide
