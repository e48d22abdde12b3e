// Series that sites already have rules and dashboards for. Their names, labels and units are fixed.

#include "agent/metrics.h"

namespace farrier::agent {
namespace {

using Labels = io::Metrics::Labels;

void addSpill(io::Metrics& page, const HostSample& sample) {
  bool hasXe = std::ranges::find(sample.gpus, "xe", &Gpu::driver) != sample.gpus.end();
  double bytes = 0;
  for (const MemoryHolder& holder : sample.holders) {
    if (holder.driver != "xe") continue;
    hasXe = true;
    bytes += holder.spilledBytes.value_or(0);
  }
  page.family("xe_client_spilled_kib",
              "drm-resident-gtt plus drm-resident-system over all xe clients.");
  if (hasXe && sample.search && (bytes > 0 || sample.search->readEveryClient))
    page.add({}, bytes / 1024);
}

void addRegions(io::Metrics& page, const HostSample& sample) {
  auto regions = sample.dmem;
  std::erase_if(regions, [&](const DmemRegion& region) {
    const GpuState* gpu = sample.gpu(region.gpu());
    // amdgpu's one region has no number.
    return gpu == nullptr ? region.name.ends_with("/vram") : gpu->driver != "xe";
  });
  page.family("xe_dmem_used_bytes", "A region's dmem.current.");
  for (const DmemRegion& region : regions) page.add({{"region", region.name}}, region.usedBytes);
  page.family("xe_dmem_capacity_bytes", "A region's dmem.capacity.");
  for (const DmemRegion& region : regions)
    page.add({{"region", region.name}}, region.capacityBytes);
  page.family("xe_dmem_pod_used_bytes", "A pod's charge in a region, where it is not zero.");
  for (const DmemRegion& region : regions) {
    for (const auto& [uid, bytes] : region.bytesByPod)
      page.add({{"pod_uid", uid}, {"region", region.name}}, bytes);
  }
}

void addGts(io::Metrics& page, const HostSample& sample) {
  std::vector<std::pair<Labels, const GtState*>> gts;
  for (const GpuState& gpu : sample.gpus) {
    if (gpu.driver != "xe") continue;
    for (const GtState& gt : gpu.gts) {
      gts.emplace_back(Labels{{"card", gpu.card.empty() ? gpu.address : gpu.card},
                              {"tile", gt.tile},
                              {"gt", gt.name}},
                       &gt);
    }
  }
  page.family("xe_gt_throttle_status", "1 while a GT is throttled.");
  for (const auto& [labels, gt] : gts) page.add(labels, gt->throttled);
  page.family("xe_gt_act_freq_mhz", "A GT's actual clock.");
  for (const auto& [labels, gt] : gts) page.add(labels, gt->megahertz);
  page.family("xe_gt_throttle_reason", "1 while a GT is throttled for this reason.");
  for (const auto& [labels, gt] : gts) {
    for (const auto& [reason, active] : gt->reasons)
      page.add(labels + Labels{{"reason", reason}}, active);
  }
}

}  // namespace

void addXeMetrics(io::Metrics& page, const HostSample& sample) {
  addSpill(page, sample);
  addRegions(page, sample);
  addGts(page, sample);
}

}  // namespace farrier::agent
