#include "decide/checks/verdict.h"

#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "decide/reasons/reasons.h"

namespace farrier::decide {
namespace {

std::string describe(const GpuVerdict& gpu) {
  const bool isPath = gpu.id == kLocalPath || gpu.id == kWholePath || gpu.id.starts_with(kRailPath);
  const char* part = gpu.id.contains('/') ? "port" : "GPU";
  return printable(fmt::format("{} {}: {}", isPath ? "path" : part, gpu.id,
                               gpu.message.empty() ? nameOf(gpu.verdict) : gpu.message));
}

TestJudgement judgeReport(const BurnReport& report, bool exitedClean, std::int64_t expectedGpus) {
  const auto& gpus = report.gpus;
  const auto first = [&](Verdict verdict) {
    return std::ranges::find(gpus, verdict, &GpuVerdict::verdict);
  };
  if (const auto failed = first(Verdict::Failed); failed != gpus.end()) {
    return {Verdict::Failed, because<"TestFailed">(describe(*failed))};
  }
  if (const auto unsure = first(Verdict::Inconclusive); unsure != gpus.end())
    return inconclusive(describe(*unsure));
  if (gpus.empty())
    return inconclusive(report.message.empty() ? "it found no GPU" : report.message);
  if (!exitedClean || report.verdict != Verdict::Passed)
    return inconclusive("its pod did not end cleanly");

  // Count physical GPUs, so that extra partitions cannot hide a missing GPU.
  std::set<std::string> passed;
  for (const GpuVerdict& gpu : gpus) passed.insert(gpu.id.substr(0, gpu.id.find('#')));
  if (std::ssize(passed) < expectedGpus) {
    return inconclusive(
        fmt::format("it saw only {} of the node's {} GPUs", passed.size(), expectedGpus));
  }
  Reason reason = expectedGpus == 0 ? because<"TestPassedWithoutGpus">()
                                    : because<"TestPassed">(counted(std::ssize(passed), "GPU"));
  if (const GpuVerdict* slow = findBy(gpus, &GpuVerdict::outlier, true))
    appendNote(reason, because<"Outlier">(describe(*slow)));
  return {Verdict::Passed, reason};
}

/// The Event's note, with the first `listed` of `gpus`, and `room` bytes for each message.
std::string noteWith(const GpuTest& test, const std::vector<GpuVerdict>& gpus, std::size_t listed,
                     std::size_t room) {
  Json note{{"test", test.meta.name},
            {"recipe", shorten(test.spec.recipe, 64)},
            {"verdict", nameOf(test.status.verdict.value_or(Verdict::Inconclusive))},
            {"gpus", Json::array()}};
  if (test.status.verdict == Verdict::Inconclusive && room > 0)
    note["reason"] = shorten(test.status.reason.text, room);
  for (const GpuVerdict& gpu : gpus) {
    if (note["gpus"].size() == listed) {
      Json& count = note["unlisted"][std::string(nameOf(gpu.verdict))];
      count = count.is_null() ? 1 : count.get<int>() + 1;
      continue;
    }
    Json entry{{"id", gpu.id}, {"verdict", nameOf(gpu.verdict)}};
    if (gpu.outlier) entry["outlier"] = true;
    if (!gpu.message.empty() && room > 0) entry["message"] = shorten(gpu.message, room);
    note["gpus"].push_back(std::move(entry));
  }
  return dump(note);
}

}  // namespace

TestJudgement inconclusive(std::string_view why) {
  return {Verdict::Inconclusive, because<"TestInconclusive">(why)};
}

std::string whyInconclusive(const GpuTestStatus& status) {
  std::string why = reasonWithin(status.reason, "why").text;
  if (why.ends_with('.')) why.pop_back();
  return why;
}

const Gpu* gpuWithId(const std::vector<Gpu>& gpus, std::string_view id) {
  if (const auto index = parseInteger(id)) {
    return *index >= 0 && *index < std::ssize(gpus) ? &gpus[static_cast<std::size_t>(*index)]
                                                    : nullptr;
  }
  // A partition differs from its card in the function, or has a suffix.
  const auto slot = [](std::string_view address) { return address.substr(0, address.rfind('.')); };
  return findBy(gpus, [&](const Gpu& gpu) { return slot(gpu.address); }, slot(id));
}

const Gpu* gpuTested(const std::vector<Gpu>& gpus, const std::vector<GpuVerdict>& results,
                     std::string_view id) {
  return parseInteger(id) && results.size() != gpus.size() ? nullptr : gpuWithId(gpus, id);
}

std::string eventNote(const GpuTest& test) {
  constexpr std::size_t kMaxBytes = 1024;
  std::vector<GpuVerdict> gpus = test.status.gpus;
  for (const std::size_t room : {400U, 160U, 60U, 0U}) {
    if (auto note = noteWith(test, gpus, gpus.size(), room); note.size() <= kMaxBytes) return note;
  }
  std::ranges::sort(gpus, {}, [](const GpuVerdict& gpu) {
    return std::tuple(gpu.verdict != Verdict::Failed, gpu.verdict == Verdict::Passed, !gpu.outlier,
                      gpu.id);
  });
  for (std::size_t listed = gpus.size();; --listed) {
    if (auto note = noteWith(test, gpus, listed, 0); note.size() <= kMaxBytes || listed == 0)
      return note;
  }
}

TestJudgement judge(const Pod& pod, std::int64_t expectedGpus) {
  const TestPodDetails details = pod.test.value_or(TestPodDetails{});
  const auto message = JsonDocument::parse(details.terminationMessage);
  if (!message)
    return inconclusive(fmt::format("its pod ended with no verdict ({})", details.trouble));
  auto report = fromJson<BurnReport>(message->root());
  TestJudgement judgement = judgeReport(report, pod.phase == PodPhase::Succeeded, expectedGpus);
  judgement.imageFailed = report.gpus.empty() && report.message.contains(kNoDeviceFound);
  judgement.gpus = std::move(report.gpus);
  return judgement;
}

}  // namespace farrier::decide
