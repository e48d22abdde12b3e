#include "view/stored_report.h"

#include "decide/checks/verdict.h"

namespace farrier::view {

BurnReport storedReport(JsonView test) {
  if (const auto kept = JsonDocument::parse(test["status"]["report"].text()))
    return fromJson<BurnReport>(kept->root());
  const auto [meta, spec, status, unknown] = fromJson<GpuTest>(test);
  return {.verdict = status.verdict.value_or(Verdict::Inconclusive),
          .recipe = spec.recipe,
          .gpus = status.gpus,
          .framework = spec.framework};
}

BurnReport shownReport(JsonView test) {
  const GpuTestStatus status = fromJson<GpuTest>(test).status;
  const bool kept = status.reportBytes.has_value();
  BurnReport report = storedReport(test);
  if (!kept && !report.gpus.empty()) {
    report.notes.push_back("this is the short report; the full one is missing" +
                           (status.reportProblem.empty() ? "" : ": " + status.reportProblem));
  }
  const Verdict verdict = status.verdict.value_or(Verdict::Inconclusive);
  if (verdict == Verdict::Inconclusive && (!kept || report.verdict != verdict))
    report.message = decide::whyInconclusive(status) + ".";
  report.verdict = verdict;
  return report;
}

}  // namespace farrier::view
