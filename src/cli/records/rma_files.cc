#include "cli/records/rma_files.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/records/evidence.h"
#include "decide/situation.h"

namespace farrier::cli {
namespace {

/// One occurrence of a fault.
struct FaultEvent {
  Time time;
  std::string where;
  std::string code;
  std::string evidence;
};

/// From the present report, the repairs and the GPUs' histories, oldest first.
std::vector<FaultEvent> faultEventsIn(const RmaEvidence& rmaEvidence) {
  std::map<std::pair<Time, std::string>, std::map<std::string, FaultEvent>> byMoment;
  const auto add = [&](Time time, const std::string& where, const std::string& code,
                       const std::string& evidence) {
    auto& events = byMoment[{time, code}];
    if (!where.empty() || events.empty())
      events.try_emplace(where, FaultEvent{time, where, code, withoutWorkload(evidence)});
  };
  for (const Fault& fault : rmaEvidence.report.faults) {
    if (fault.action != Action::RestartApp)
      add(fault.firstSeen.value_or(Time{}), fault.where(), fault.code, fault.line);
  }
  for (const Remediation& repair : rmaEvidence.repairs) {
    for (const Cause& cause : repair.status.causes) {
      if (cause.code == decide::kIntakeFailed || cause.code == decide::kIdleCheckFailed) continue;
      // The message of another tool's condition is left out, because it could name a workload.
      add(cause.since, cause.address, cause.code, cause.rule.empty() ? "" : cause.evidence);
    }
  }
  for (const GpuHistory& history : rmaEvidence.histories) {
    const Gpu* gpu = findBy(rmaEvidence.report.gpus, &Gpu::serial, history.serial);
    for (const RecordedFault& fault : history.faults)
      add(fault.time, gpu == nullptr ? history.serial : gpu->address, fault.code, fault.evidence);
  }
  std::vector<FaultEvent> all;
  for (const auto& [moment, events] : byMoment) {
    for (const auto& [where, event] : events) all.push_back(event);
  }
  return all;
}

/// Includes any GPU that has dropped off the bus, because the vendor will ask about that one.
std::vector<Gpu> gpusIn(const RmaEvidence& rmaEvidence) {
  auto gpus = rmaEvidence.report.gpus;
  for (const auto& [address, serial] : rmaEvidence.gpuNode.status.serials) {
    Gpu* gpu = findBy(gpus, &Gpu::address, address);
    if (gpu == nullptr)
      gpu = &gpus.emplace_back(Gpu{.address = address, .model = "(no longer seen)"});
    if (gpu->serial.empty()) gpu->serial = serial;
  }
  return gpus;
}

Table lastRows(Table table, std::ptrdiff_t most) {
  if (std::ssize(table) > most + 1) table.erase(table.begin() + 1, table.end() - most);
  return table;
}

Table tableOf(const std::vector<FaultEvent>& events, std::size_t width) {
  Table table{{"TIME", "DEVICE", "CODE", "LINE OR READING"}};
  for (const FaultEvent& event : events)
    table.push_back({describeTime(event.time), view::orDash(event.where), event.code,
                     view::orDash(shorten(event.evidence, width))});
  return table;
}

std::string deviceIn(const GpuTest& test, const GpuVerdict& result) {
  const auto serial = test.status.serials.find(result.id);
  return serial == test.status.serials.end()
             ? result.id
             : fmt::format("{} (serial {})", result.id, serial->second);
}

/// The latest thing that was found wrong, and where.
std::string findingIn(const RmaEvidence& rmaEvidence, const std::vector<FaultEvent>& events) {
  std::map<Time, std::string> findings;
  const auto gpus = gpusIn(rmaEvidence);
  for (const FaultEvent& event : events) {
    const Gpu* gpu = findBy(gpus, &Gpu::address, event.where);
    findings[event.time] =
        fmt::format("{} on {}{}", event.code, event.where.empty() ? "the node" : event.where,
                    gpu == nullptr || gpu->serial.empty() ? "" : " (serial " + gpu->serial + ")");
  }
  for (const auto& [test, report] : rmaEvidence.tests) {
    const GpuVerdict* failed = findBy(report.gpus, &GpuVerdict::verdict, Verdict::Failed);
    // Only a whole FabricTest can tell which end of a slow rail is at fault.
    if (failed != nullptr && !test.spec.testsNetwork())
      findings[test.status.finishedAt.value_or(Time{})] = fmt::format(
          "GPU {} failed a test: {}", deviceIn(test, *failed), shorten(failed->message, 200));
  }
  for (const IntakeFailure& failure :
       rmaEvidence.gpuNode.status.intake.value_or(Intake()).failures) {
    if (failure.step != IntakeStep::BurnIn || failure.test.empty())
      findings[failure.time] = failure.message;
  }
  if (findings.empty()) return "No fault or failed test is on record.";
  const auto& [time, finding] = *findings.rbegin();
  return fmt::format("Latest finding, at {}: {}.", describeTime(time), finding);
}

Table failedTests(const RmaEvidence& rmaEvidence) {
  Table table{{"TIME", "RECIPE", "DEVICE", "FAILURE"}};
  for (const auto& [test, report] : rmaEvidence.tests) {
    for (const GpuVerdict& gpu : report.gpus) {
      if (gpu.verdict == Verdict::Failed)
        table.push_back({describeTime(test.status.finishedAt.value_or(Time{})), test.spec.recipe,
                         deviceIn(test, gpu), shorten(gpu.message, 120)});
    }
  }
  return table;
}

// A step's message and a repair's reason may name pods, so only what was done is given.
Table whatWasTried(const RmaEvidence& rmaEvidence) {
  std::multimap<Time, std::vector<std::string>> rows;
  for (const PastRepair& past : rmaEvidence.gpuNode.status.history) {
    const Remediation* kept = findBy(
        rmaEvidence.repairs, [](const auto& each) { return each.meta.name; }, past.remediation);
    std::vector<std::string> remedies;
    for (const RemedyKind rung :
         kept == nullptr ? std::vector{past.rung} : kept->status.remedy.tried)
      remedies.emplace_back(nameOf(rung));
    // Only the tests that follow a repair in intake show whether it helped.
    const bool unproven =
        past.outcome == "Succeeded" && contains(past.causes, decide::kIntakeFailed);
    rows.emplace(past.endedAt, std::vector{view::orDash(join(past.causes)),
                                           remedies.empty() ? "None" : join(remedies),
                                           unproven ? "Done" : past.outcome});
  }
  for (const IntakeFailure& failure :
       rmaEvidence.gpuNode.status.intake.value_or(Intake()).failures) {
    rows.emplace(failure.time,
                 std::vector<std::string>{failure.cause, std::string(nameOf(failure.action)),
                                          "at intake, " + failure.message});
  }
  Table table{{"TIME", "FOR", "REMEDY", "OUTCOME"}};
  for (auto& [time, row] : rows) {
    row.insert(row.begin(), describeTime(time));
    table.push_back(std::move(row));
  }
  return table;
}

view::Document summaryOf(const RmaEvidence& rmaEvidence, const std::vector<FaultEvent>& events,
                         Time now) {
  constexpr std::ptrdiff_t kRows = 6;
  const NodeReportStatus& report = rmaEvidence.report;
  return {
      "Hardware report for " + rmaEvidence.gpuNode.meta.name,
      {{"",
        {findingIn(rmaEvidence, events),
         fmt::format("Written at {}. The node last reported at {}.", describeTime(now),
                     describeTime(report.updatedAt)),
         "System UUID: " + view::orDash(rmaEvidence.systemUuid)}},
       {"GPUs", {}, cli::tableOf(gpusIn(rmaEvidence))},
       {"NICs", {}, cli::tableOf(report.nics)},
       {"Latest faults (all in kernel-lines.txt)", {}, lastRows(tableOf(events, 100), kRows)},
       {"Latest failed tests (all in tests/)", {}, lastRows(failedTests(rmaEvidence), kRows)},
       {"What was last tried (all in tried.txt)", {}, lastRows(whatWasTried(rmaEvidence), kRows)},
       {"",
        {"inventory.json has the serials and firmware, counters.txt the error counters that "
         "are not zero, and history.json each GPU's history. evidence/, if it is there, has the "
         "kernel log and the readings from each fault and from before each remedy."}}}};
}

}  // namespace

std::map<std::string, std::string> filesForVendor(const RmaEvidence& rmaEvidence, Time now) {
  const auto events = faultEventsIn(rmaEvidence);
  const NodeReportStatus hardware{.updatedAt = rmaEvidence.report.updatedAt,
                                  .gpus = gpusIn(rmaEvidence),
                                  .nics = rmaEvidence.report.nics};
  Table counters{{"DEVICE AND COUNTER", "COUNT"}};
  for (const auto& [name, count] : rmaEvidence.report.counters)
    counters.push_back({name, fmt::format("{:.0f}", count)});
  Json histories = Json::array();
  for (const GpuHistory& history : rmaEvidence.histories) histories.push_back(toJson(history));

  std::map<std::string, std::string> files{
      {"summary.txt", view::asText(summaryOf(rmaEvidence, events, now))},
      {"inventory.json", dump(toJson(hardware), 2) + "\n"},
      {"kernel-lines.txt", render(tableOf(events, 4096))},
      {"counters.txt", render(std::move(counters))},
      {"tried.txt", render(whatWasTried(rmaEvidence))},
      {"history.json", dump(histories, 2) + "\n"}};
  for (const auto& [test, report] : rmaEvidence.tests)
    files[fmt::format("tests/{}.json", test.meta.name)] = dump(toJson(report), 2) + "\n";
  return files;
}

}  // namespace farrier::cli
