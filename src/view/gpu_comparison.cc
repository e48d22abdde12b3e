#include "view/gpu_comparison.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "decide/outliers.h"
#include "view/document.h"

namespace farrier::view {
namespace {

bool isBusy(const GpuUsage& usage) {
  return usage.busyPercent >= decide::kBusyPercent;
}

/// The median reading of the other GPUs of the same model and load. It is unset with fewer than two
/// of them, because of two GPUs that differ, either could be the odd one.
std::optional<double> usualReading(const std::vector<ComparedGpu>& all, const ComparedGpu& one,
                                   std::optional<double> GpuUsage::* reading) {
  std::vector<double> others;
  for (const ComparedGpu& other : all) {
    const auto& value = other.usage.*reading;
    if (&other != &one && value && other.gpu.model == one.gpu.model &&
        isBusy(other.usage) == isBusy(one.usage))
      others.push_back(*value);
  }
  return decide::medianOf(std::move(others), 2);
}

void addDifferences(const std::vector<ComparedGpu>& all, ComparedGpu& one) {
  const GpuUsage& usage = one.usage;
  if (const auto usual = usualReading(all, one, &GpuUsage::celsius);
      usual && usage.celsius && *usage.celsius >= *usual + decide::kHotterByCelsius)
    one.oddities.push_back(fmt::format("{:.0f} C hotter than the others", *usage.celsius - *usual));
  // An idle GPU lowers its clock and its draw by design.
  const auto addIfLow = [&](std::optional<double> GpuUsage::* reading, double share,
                            std::string_view what) {
    const auto usual = usualReading(all, one, reading);
    const auto& own = usage.*reading;
    if (isBusy(usage) && usual && own && *own < *usual * share)
      one.oddities.push_back(
          fmt::format("its {} is {:.0f}% below the others'", what, 100 * (1 - (*own / *usual))));
  };
  addIfLow(&GpuUsage::megahertz, decide::kLowClockShare, "clock");
  addIfLow(&GpuUsage::watts, decide::kLowDrawShare, "draw");
  // A GPU at its power limit is working as designed.
  for (const std::string& cause : usage.throttledBy) {
    if (cause != "power") one.oddities.push_back(fmt::format("throttled ({})", cause));
  }
  const auto hasErrors = [](const ComparedGpu& each) {
    return each.usage.errors && !each.usage.errors->empty();
  };
  if (all.size() > 2 && hasErrors(one) && std::ranges::count_if(all, hasErrors) == 1)
    one.oddities.emplace_back("the only GPU with errors");
}

bool hasFailed(const Gpu& gpu, const GpuTest& test) {
  return std::ranges::any_of(test.status.gpus, [&](const GpuVerdict& result) {
    const auto serial = test.status.serials.find(result.id);
    const bool isIt = serial == test.status.serials.end() ? result.id == gpu.address
                                                          : serial->second == gpu.serial;
    return isIt && result.verdict == Verdict::Failed;
  });
}

std::vector<std::string> evidenceAgainst(const Gpu& gpu, const std::vector<Fault>& faults,
                                         const NodeDetail& detail) {
  std::vector<std::string> evidence;
  const auto add = [&](const std::string& text) {
    if (!contains(evidence, text)) evidence.push_back(text);
  };
  for (const Fault& fault : faults) {
    const bool isHardware = fault.needsRepair() || (fault.measured && !fault.dismissed);
    if (fault.address == gpu.address && isHardware) add(fault.code);
  }
  // A reset or a reboot closes the fault, but the node may still be out of service for it.
  const GpuNodeStatus& status = detail.gpuNode.status;
  if (!detail.incidents.empty() &&
      (status.phase == NodePhase::Repairing || status.isQuarantined())) {
    for (const Cause& cause : detail.incidents.front().status.causes) {
      if (cause.serial.empty() ? cause.address == gpu.address : cause.serial == gpu.serial)
        add(cause.code);
    }
  }
  const auto latest = std::ranges::find_if(detail.tests, [](const GpuTest& test) {
    return !test.status.gpus.empty() && !test.spec.testsNetwork();
  });
  if (latest != detail.tests.end() && hasFailed(gpu, *latest)) add("failed its last test");
  return evidence;
}

std::string describeErrors(const GpuUsage& usage) {
  if (!usage.errors) return "?";
  std::vector<std::string> counts;
  for (const auto& [kind, count] : *usage.errors)
    counts.push_back(fmt::format("{:.0f} {}", count, kind));
  return counts.empty() ? "0" : join(counts);
}

}  // namespace

std::vector<ComparedGpu> compareGpus(const NodeDetail& detail) {
  std::vector<ComparedGpu> all;
  if (!detail.report) return all;
  for (const Gpu& gpu : detail.report->status.gpus) {
    const GpuUsage* read = findBy(detail.usage.gpus, &GpuUsage::address, gpu.address);
    all.push_back({gpu, read == nullptr ? GpuUsage() : *read,
                   evidenceAgainst(gpu, detail.report->status.faults, detail)});
  }
  for (ComparedGpu& one : all) addDifferences(all, one);
  return all;
}

Table tableOf(const std::vector<ComparedGpu>& gpus) {
  Table table{{"GPU", "BUSY", "DRAW", "CAP", "TEMP", "CLOCK", "ERRORS", "VRAM", "SERIAL", "MODEL",
               "STANDS OUT"}};
  for (const auto& [gpu, usage, oddities] : gpus) {
    table.push_back({orDash(std::string(trim(gpu.address))), figure(usage.busyPercent, "%"),
                     figure(usage.watts), figure(usage.capWatts), figure(usage.celsius, " C"),
                     figure(usage.megahertz, " MHz"), describeErrors(usage),
                     sizeOf(usage.memoryBytes), orDash(gpu.serial), orDash(gpu.model),
                     orDash(join(oddities))});
  }
  return table;
}

Json asJson(const std::vector<ComparedGpu>& gpus) {
  Json json = Json::array();
  for (const auto& [gpu, usage, oddities] : gpus) {
    Json& entry = json.emplace_back(toJson(std::vector{gpu}).front());
    entry.update(toJson(Usage{.gpus = {usage}})["gpus"].front());
    entry["address"] = gpu.address;
    entry["oddities"] = oddities;
  }
  return json;
}

}  // namespace farrier::view
