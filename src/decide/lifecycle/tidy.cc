#include "decide/lifecycle/tidy.h"

namespace farrier::decide {
namespace {

constexpr std::size_t kIncidentsKept = 10;

/// A repair's test goes with its Remediation, or as soon as the repair stops waiting for it.
bool isUnwanted(const GpuTest& test, const Situation& at) {
  if (test.spec.remediation.empty()) return false;
  return std::ranges::none_of(at.remediations, [&](const Remediation* owner) {
    const RemediationStatus& status = owner->status;
    const bool awaited =
        status.isOpen() && status.step == Step::Test && status.test == test.meta.name;
    return owner->meta.name == test.spec.remediation && (awaited || test.status.verdict);
  });
}

// The record goes last, since it is what brings the controller back for the rest.
Effect forgetNode(const Situation& at) {
  if (!at.remediations.empty()) return Delete<Remediation>{at.remediations.front()->meta};
  if (at.report != nullptr) return Delete<NodeReport>{at.report->meta};
  return Delete<GpuNode>{at.record->meta};
}

}  // namespace

Decision tidy(const Situation& situation) {
  for (const GpuTest* test : situation.tests) {
    if (isUnwanted(*test, situation)) return {.effect = Delete<GpuTest>{test->meta}};
  }
  if (situation.remediations.size() > kIncidentsKept) {
    return {.effect = Delete<Remediation>{situation.remediations.front()->meta}};
  }
  const auto deletedAt = situation.record->status.nodeDeletedAt;
  if (!deletedAt) return {};
  const Time forgetAt = *deletedAt + std::chrono::days(situation.isQuarantined() ? 90 : 1);
  if (situation.now < forgetAt) return {.wakeAt = forgetAt};
  return {.effect = forgetNode(situation)};
}

}  // namespace farrier::decide
