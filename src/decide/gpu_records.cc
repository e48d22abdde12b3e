#include "decide/gpu_records.h"

#include <set>

#include "base/text.h"
#include "decide/checks/verdict.h"

namespace farrier::decide {
namespace {

constexpr std::size_t kMaxTextBytes = 240;

// A fault of an earlier boot may be that of a GPU which has since been replaced.
bool belongsInRecord(const Fault& fault, const NodeReportStatus& report) {
  return fault.device.empty() && fault.action != Action::RestartApp &&
         fault.bootId == report.bootId;
}

bool belongsInRecord(const PastRepair& past) {
  return past.outcome != "Open" && !past.wasPlanned();
}

/// A hash that changes whenever the result of `newsOf` would. Every decision computes it, so it
/// copies little.
std::string digestOf(const Situation& at) {
  const NodeReportStatus& report = at.report->status;
  std::string facts;
  for (const Gpu& gpu : report.gpus) {
    if (!gpu.serial.empty()) facts.append(gpu.address).append(gpu.serial).append(gpu.firmware);
  }
  if (facts.empty()) return {};
  std::set<std::string> faults;
  for (const Fault& fault : report.faults) {
    if (belongsInRecord(fault, report)) faults.insert(fault.id());
  }
  for (const std::string& id : faults) facts += id;
  for (const PastRepair& past : at.gpuNode->status.history) {
    if (belongsInRecord(past)) facts.append(past.remediation).append(past.counts ? "+" : "-");
  }
  return shortHash(facts);
}

void addFaults(const Situation& at, const Gpu& gpu, GpuHistory& news) {
  for (const Fault& fault : at.report->status.faults) {
    if (fault.address != gpu.address || !belongsInRecord(fault, at.report->status)) continue;
    news.faults.push_back({fault.firstSeen.value_or(Time{}), at.name, fault.code, fault.action,
                           shorten(withoutWorkload(fault.line), kMaxTextBytes)});
  }
}

GpuHistory newsOf(const Situation& at, const Gpu& gpu) {
  GpuHistory news{
      gpu.serial, gpu.vendor, gpu.model, gpu.firmware, {{at.name, gpu.address, at.now}}};
  for (PastRepair past : at.gpuNode->status.history) {
    if (!belongsInRecord(past) || (!past.serials.empty() && !contains(past.serials, gpu.serial)))
      continue;
    if (past.node.empty()) past.node = at.name;
    news.repairs.push_back(std::move(past));
  }
  return news;
}

/// Adds the tested GPUs that have left the node. A GPU that failed may be removed before its test's
/// report has been read.
void addDeparted(const Situation& at, const GpuTest& test, std::vector<GpuHistory>& news) {
  for (const auto& [id, serial] : test.status.serials) {
    if (findBy(news, &GpuHistory::serial, serial) != nullptr) continue;
    const Gpu* successor = gpuWithId(at.report->status.gpus, id);
    news.push_back({serial, successor == nullptr ? news.front().vendor : successor->vendor});
  }
}

}  // namespace

bool isSettled(const Snapshot& snapshot, const GpuTest& test) {
  return test.status.isComplete() || (test.status.verdict && snapshot.podOf(test) == nullptr);
}

Decision reconcileGpuRecords(const Situation& situation) {
  if (situation.node == nullptr || situation.report == nullptr) return {};
  const GpuNodeStatus& status = situation.gpuNode->status;
  const auto unrecorded = std::ranges::find_if(situation.tests, [&](const GpuTest* test) {
    return !test->status.serials.empty() && test->status.verdict != Verdict::Inconclusive &&
           isSettled(situation, *test) && !contains(status.recordedTests, test->meta.uid);
  });
  const std::string digest = digestOf(situation);
  if (digest.empty() || (digest == status.recorded && unrecorded == situation.tests.end()))
    return {};

  UpdateGpuRecords update{.then = *situation.gpuNode};
  for (const Gpu& gpu : situation.report->status.gpus) {
    if (gpu.serial.empty()) continue;
    // The two dies of a board share a serial, and so they share a GpuRecord.
    if (findBy(update.news, &GpuHistory::serial, gpu.serial) == nullptr)
      update.news.push_back(newsOf(situation, gpu));
    addFaults(situation, gpu, *findBy(update.news, &GpuHistory::serial, gpu.serial));
  }
  GpuNodeStatus& next = update.then.status;
  next.recorded = digest;
  std::erase_if(next.recordedTests, [&](const std::string& uid) {
    return std::ranges::none_of(situation.tests,
                                [&](const GpuTest* test) { return test->meta.uid == uid; });
  });
  if (unrecorded != situation.tests.end()) {
    update.test = **unrecorded;
    addDeparted(situation, **unrecorded, update.news);
    next.recordedTests.push_back((*unrecorded)->meta.uid);
  }
  return {.effect = std::move(update)};
}

void addTest(std::vector<GpuHistory>& news, const GpuTest& test,
             const std::vector<GpuVerdict>& results) {
  for (const GpuVerdict& result : results) {
    const auto serial = test.status.serials.find(result.id);
    GpuHistory* history = serial == test.status.serials.end()
                              ? nullptr
                              : findBy(news, &GpuHistory::serial, serial->second);
    // A card with several partitions or dies gets the result of one that failed, or else of the
    // first.
    if (history == nullptr || (!history->tests.empty() && result.verdict != Verdict::Failed))
      continue;
    history->tests = {{test.status.finishedAt.value_or(Time{}), test.spec.nodeName, test.meta.name,
                       test.spec.framework, test.spec.recipe, result.verdict,
                       shorten(result.message, kMaxTextBytes), figuresOf(result)}};
  }
}

void noteSpeeds(GpuNodeStatus& status, const GpuTest& test,
                const std::vector<GpuVerdict>& results) {
  constexpr std::size_t kMostKept = 32;
  auto& speeds = status.testSpeeds = {};
  for (const GpuVerdict& result : results) {
    for (const auto& [figure, value] : figuresOf(result)) {
      const auto key = fmt::format("{} {}", shorten(test.spec.recipe, 32), figure);
      if (figure.ends_with(" W") || (speeds.size() == kMostKept && !speeds.contains(key))) continue;
      double& slowest = speeds.try_emplace(key, value).first->second;
      slowest = std::min(slowest, value);
    }
  }
}

bool stillHasGpu(const Snapshot& snapshot, std::string_view serial, Time now) {
  if (snapshot.node == nullptr || snapshot.report == nullptr) return false;
  const NodeReportStatus& report = snapshot.report->status;
  return snapshot.node->isReady() && report.bootId == snapshot.node->bootId &&
         now - report.updatedAt < kSilentAfter &&
         findBy(report.gpus, &Gpu::serial, serial) != nullptr;
}

void inheritRepairs(GpuNode& gpuNode, const GpuHistory& history) {
  auto& known = gpuNode.status.history;
  for (auto past = history.repairs.rbegin(); past != history.repairs.rend(); ++past) {
    const bool isNews = past->node != gpuNode.meta.name &&
                        findBy(known, &PastRepair::remediation, past->remediation) == nullptr;
    if (isNews && contains(past->serials, history.serial) &&
        std::ssize(known) < RecoveryPolicy::kMostRuns)
      known.insert(known.begin(), *past);
  }
}

}  // namespace farrier::decide
