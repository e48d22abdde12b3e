#include "decide/checks/verdict.h"

#include <set>

#include "base/text.h"

namespace farrier::decide {
namespace {

std::string describe(const GpuVerdict& gpu) {
  return fmt::format("GPU {}: {}", gpu.id, gpu.message.empty() ? nameOf(gpu.verdict) : gpu.message);
}

Judgement judgeReport(const BurnReport& report, bool exitedClean, std::int64_t expectedGpus) {
  const auto& gpus = report.gpus;
  const auto first = [&](Verdict verdict) {
    return std::ranges::find(gpus, verdict, &GpuVerdict::verdict);
  };
  if (const auto failed = first(Verdict::Failed); failed != gpus.end()) {
    return {Verdict::Failed, fmt::format("The test failed on {}.", describe(*failed))};
  }
  if (const auto unsure = first(Verdict::Inconclusive); unsure != gpus.end())
    return inconclusive(describe(*unsure));
  if (gpus.empty())
    return inconclusive(report.message.empty() ? "it found no GPU" : report.message);
  if (!exitedClean || report.verdict != Verdict::Passed)
    return inconclusive("its pod did not end cleanly");

  std::set<std::string> passed;
  for (const GpuVerdict& gpu : gpus) passed.insert(gpu.id);
  if (std::ssize(passed) < expectedGpus) {
    return inconclusive(
        fmt::format("it saw only {} of the node's {} GPUs", passed.size(), expectedGpus));
  }
  return {Verdict::Passed,
          fmt::format("The test passed on {}.", counted(std::ssize(passed), "GPU"))};
}

}  // namespace

Judgement inconclusive(std::string_view why) {
  return {Verdict::Inconclusive, fmt::format("The test was inconclusive: {}.", why)};
}

Judgement judge(const Pod& pod, std::int64_t expectedGpus) {
  const TestPodDetails details = pod.test.value_or(TestPodDetails{});
  const auto message = JsonDocument::parse(details.terminationMessage);
  if (!message)
    return inconclusive(fmt::format("its pod ended with no verdict ({})", details.trouble));
  auto report = fromJson<BurnReport>(message->root());
  Judgement judgement = judgeReport(report, pod.phase == PodPhase::Succeeded, expectedGpus);
  judgement.gpus = std::move(report.gpus);
  return judgement;
}

}  // namespace farrier::decide
