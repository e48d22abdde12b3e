#include "agent/usage.h"

#include <ranges>
#include <set>

namespace farrier::agent {
namespace {

void addTo(Reading& sum, Reading part) {
  if (part) sum = sum.value_or(0) + *part;
}

std::map<std::string, PodUsage> podsIn(const HostSample& sample) {
  const auto domainOf = [&](const std::string& address) {
    const GpuState* gpu = sample.gpu(address);
    return gpu == nullptr ? nullptr : sample.gpu(gpu->powerDomain);
  };
  const VramUseByPod uses = vramUseOf(sample);
  std::map<const GpuState*, double> usedBytes;
  for (const auto& [key, use] : uses) usedBytes[domainOf(key.first)] += use.vramBytes;

  std::map<std::string, PodUsage> pods;
  for (const auto& [key, use] : uses) {
    const auto& [address, uid] = key;
    if (uid.empty()) continue;
    PodUsage& pod = pods.try_emplace(uid, uid).first->second;
    pod.gpus.push_back(address);
    pod.memoryBytes += use.vramBytes;
    addTo(pod.spilledBytes, use.spilledBytes);
    const GpuState* domain = domainOf(address);
    if (domain == nullptr || use.vramBytes == 0) continue;
    if (const Reading watts = domain->power.drawWatts)
      addTo(pod.watts, std::round(*watts * use.vramBytes / usedBytes[domain]));
  }
  return pods;
}

GpuUsage usageOfGpu(const GpuState& gpu) {
  GpuUsage usage{
      .address = gpu.address,
      .watts = gpu.power.drawWatts,
      .capWatts = gpu.power.capWatts,
      .busyPercent = gpu.busyPercent,
      .memoryBytes = gpu.memoryUsedBytes,
      .capacityBytes = gpu.memoryTotalBytes,
      // An Intel GPU has a clock for each GT, and the first GT is one that computes.
      .megahertz = gpu.gts.empty() ? find(gpu.megahertz, "core") : gpu.gts.front().megahertz};
  for (const auto& [sensor, celsius] : gpu.celsius)
    usage.celsius = std::max(usage.celsius, Reading(celsius));
  for (const auto& [cause, isOn] : gpu.throttled) {
    if (isOn > 0) usage.throttledBy.push_back(cause);
  }
  if (gpu.errors.empty()) return usage;
  Readings& errors = usage.errors.emplace();
  for (const auto& [counter, count] : gpu.errors) {
    if (count > 0) errors[counter.substr(0, counter.find('/'))] += count;
  }
  return usage;
}

}  // namespace

// A cgroup's charge counts a shared buffer once, so it is preferred to the sum over its clients.
VramUseByPod vramUseOf(const HostSample& sample) {
  VramUseByPod uses;
  for (const MemoryHolder& holder : sample.holders) {
    VramUse& use = uses[{holder.gpu, holder.podUid}];
    use.vramBytes += holder.vramBytes;
    addTo(use.spilledBytes, holder.spilledBytes);
  }
  std::set<VramUseByPod::key_type> charged;
  for (const DmemRegion& region : sample.dmem) {
    if (!region.isVram()) continue;
    for (const auto& [uid, bytes] : region.bytesByPod) {
      double& vram = uses[{region.gpu(), uid}].vramBytes;
      vram = (charged.emplace(region.gpu(), uid).second ? 0 : vram) + bytes;
    }
  }
  return uses;
}

Usage usageOf(const HostSample& sample) {
  constexpr std::size_t kMaxListed = 256;
  Usage usage{.sampledAt = sample.time};
  for (const GpuState& gpu : sample.gpus | std::views::take(kMaxListed))
    usage.gpus.push_back(usageOfGpu(gpu));
  for (auto& [uid, pod] : podsIn(sample)) {
    if (usage.pods.size() < kMaxListed) usage.pods.push_back(std::move(pod));
  }
  return usage;
}

}  // namespace farrier::agent
