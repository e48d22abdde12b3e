#include "decide/faults/signals.h"

#include <cmath>

#include "base/text.h"

namespace farrier::decide {
namespace {

// An idle GPU lowers its link to save power, so only a working one is judged.
bool isUnderLoad(const GpuState& gpu) {
  if (gpu.busyPercent) return *gpu.busyPercent >= 50;
  const Power& power = gpu.power;
  return power.drawWatts && power.capWatts && *power.drawWatts >= *power.capWatts / 2;
}

void addLinkLoss(const GpuState& gpu, Readings& levels) {
  const PcieLink link = gpu.pcie.value_or(PcieLink());
  if (!link.gigatransfers || !link.lanes || !link.bestGigatransfers || !link.bestLanes) return;
  const double kept =
      (*link.gigatransfers * *link.lanes) / (*link.bestGigatransfers * *link.bestLanes);
  if (kept < 1 && !isUnderLoad(gpu)) return;
  levels[link.slotIsKnown ? "pcie_percent_lost" : "pcie_percent_unused"] =
      std::round(100 * (1 - kept));
}

Subject subjectOf(const GpuState& gpu) {
  Subject subject{.address = gpu.address, .levels = gpu.health, .counters = gpu.errors};
  subject.levels.try_emplace("gpu_missing", 0);
  addLinkLoss(gpu, subject.levels);
  return subject;
}

void addMissingGpus(const HostSample& sample, AgentState& state, std::vector<Subject>& subjects) {
  if (!sample.pciAddresses) return;
  std::vector<std::string> expected;
  expected.reserve(sample.gpus.size());
  for (const GpuState& gpu : sample.gpus) expected.push_back(gpu.address);
  // As many GPUs as before at other addresses is a bus that was numbered anew.
  const bool noneFewer = expected.size() >= state.knownGpus.size();
  for (const std::string& address : state.knownGpus) {
    if (sample.gpu(address) != nullptr) continue;
    const bool unreadable =
        contains(*sample.pciAddresses, address) && !contains(sample.otherDevices, address);
    const bool acceptedAsGone =
        noneFewer || std::ranges::any_of(state.faults, [&](const Fault& fault) {
          return fault.dismissed && fault.address == address;
        });
    if (!acceptedAsGone) expected.push_back(address);
    if (!unreadable)
      subjects.push_back({.address = address, .levels = {{"gpu_missing", acceptedAsGone ? 0 : 1}}});
  }
  std::ranges::sort(expected);
  state.knownGpus = std::move(expected);
}

// A port that has not been up in this boot may simply have no cable.
void addPorts(const HostSample& sample, AgentState& state, std::vector<Subject>& subjects) {
  auto& seenUp = state.portsSeenUp;
  for (const NicPort& port : sample.nics) {
    if (port.up == 1 && !contains(seenUp, port.name)) seenUp.push_back(port.name);
    Subject& subject = subjects.emplace_back(port.address, port.name, Readings(), port.errors);
    if (port.up && contains(seenUp, port.name)) subject.levels["port_down"] = 1 - *port.up;
  }
  std::vector<std::string> vanished;
  std::ranges::copy_if(seenUp, std::back_inserter(vanished), [&](const std::string& name) {
    return std::ranges::find(sample.nics, name, &NicPort::name) == sample.nics.end();
  });
  // As many ports up as there have ever been, under other names, is a device that was renamed.
  const std::int64_t up = std::ranges::count(sample.nics, 1, &NicPort::up);
  const bool renamed = up >= state.mostPortsUp;
  if (renamed) state.mostPortsUp = up;
  for (const std::string& name : vanished) {
    subjects.push_back({.device = name, .levels = {{"port_down", renamed ? 0 : 1}}});
    if (renamed) std::erase(seenUp, name);
  }
}

}  // namespace

std::vector<Subject> subjectsOf(const HostSample& sample, AgentState& state) {
  std::vector<Subject> subjects{{.device = "host", .counters = sample.hostErrors}};
  for (const GpuState& gpu : sample.gpus) subjects.push_back(subjectOf(gpu));
  addMissingGpus(sample, state, subjects);
  addPorts(sample, state, subjects);
  return subjects;
}

}  // namespace farrier::decide
