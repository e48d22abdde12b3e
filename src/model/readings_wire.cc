// The JSON of `farrier inspect`, whose names are public, and of the NVML helper's answers.

#include "base/codec.h"
#include "model/readings.h"
#include "model/wire/report.h"

namespace farrier {
namespace codec {

template <>
constexpr auto kFields<Unreadable> = [](auto& reading, auto field) {
  field("what", reading.what);
  field("cause", reading.cause);
  field("absent", reading.absent);
  field("needsRoot", reading.needsRoot);
};

template <>
constexpr auto kFields<SourceState> = [](auto& source, auto field) {
  field("name", source.name);
  field("gpu", source.gpu);
  field("unreadable", source.unreadable);
};

template <>
constexpr auto kFields<Power> = [](auto& power, auto field) {
  field("capWatts", power.capWatts);
  field("minWatts", power.minWatts);
  field("maxWatts", power.maxWatts);
  field("defaultWatts", power.defaultWatts);
  field("drawWatts", power.drawWatts);
  field("controllable", power.controllable);
  field("setWatts", power.setWatts);
};

template <>
constexpr auto kFields<PcieLink> = [](auto& link, auto field) {
  field("gigatransfers", link.gigatransfers);
  field("lanes", link.lanes);
  field("bestGigatransfers", link.bestGigatransfers);
  field("bestLanes", link.bestLanes);
  field("slotIsKnown", link.slotIsKnown);
};

template <>
constexpr auto kFields<GtState> = [](auto& gt, auto field) {
  field("tile", gt.tile);
  field("name", gt.name);
  field("megahertz", gt.megahertz);
  field("throttled", gt.throttled);
  field("reasons", gt.reasons);
};

template <>
constexpr auto kFields<GpuState> = [](auto& gpu, auto field) {
  kFields<Gpu>(gpu, field);
  field("card", gpu.card);
  field("asleep", gpu.asleep);
  field("isVirtual", gpu.isVirtual);
  field("power", gpu.power);
  field("powerDomain", gpu.powerDomain);
  field("energyJoules", gpu.energyJoules);
  field("busyPercent", gpu.busyPercent);
  field("memoryBusyPercent", gpu.memoryBusyPercent);
  field("memoryUsedBytes", gpu.memoryUsedBytes);
  field("memoryTotalBytes", gpu.memoryTotalBytes);
  field("celsius", gpu.celsius);
  field("megahertz", gpu.megahertz);
  field("throttled", gpu.throttled);
  field("gts", gpu.gts);
  field("errors", gpu.errors);
  field("health", gpu.health);
  field("pcie", gpu.pcie);
  field("links", gpu.links);
  field("clique", gpu.clique);
  field("partitionMode", gpu.partitionMode);
  field("partitions", gpu.partitions);
};

template <>
constexpr auto kFields<NicPort> = [](auto& port, auto field) {
  field("name", port.name);
  field("address", port.address);
  field("linkLayer", port.linkLayer);
  field("state", port.state);
  field("up", port.up);
  field("gigabits", port.gigabits);
  field("errors", port.errors);
};

template <>
constexpr auto kFields<Disks> = [](auto& disks, auto field) {
  field("working", disks.working);
  field("hidden", disks.hidden);
};

template <>
constexpr auto kFields<CpuPackage> = [](auto& cpu, auto field) {
  field("name", cpu.name);
  field("capWatts", cpu.capWatts);
  field("shortTermCapWatts", cpu.shortTermCapWatts);
  field("maxWatts", cpu.maxWatts);
  field("energyJoules", cpu.energyJoules);
};

template <>
constexpr auto kFields<MemoryHolder> = [](auto& holder, auto field) {
  field("gpu", holder.gpu);
  field("driver", holder.driver);
  field("pid", holder.pid);
  field("process", holder.process);
  field("podUid", holder.podUid);
  field("vramBytes", holder.vramBytes);
  field("spilledBytes", holder.spilledBytes);
};

template <>
constexpr auto kFields<DmemRegion> = [](auto& region, auto field) {
  field("name", region.name);
  field("usedBytes", region.usedBytes);
  field("capacityBytes", region.capacityBytes);
  field("bytesByPod", region.bytesByPod);
};

template <>
constexpr auto kFields<HostSample> = [](auto& sample, auto field) {
  field("gpus", sample.gpus);
  field("nics", sample.nics);
  field("hostErrors", sample.hostErrors);
  field("hostHealth", sample.hostHealth);
  field("disks", sample.disks);
  field("cpus", sample.cpus);
  field("holders", sample.holders);
  field("dmem", sample.dmem);
  field("sources", sample.sources);
};

}  // namespace codec

template <>
HostSample fromJson<HostSample>(JsonView json) {
  HostSample sample;
  codec::read(json, sample);
  return sample;
}

template <>
Json toJson<HostSample>(const HostSample& value) {
  return codec::write(value);
}

}  // namespace farrier
