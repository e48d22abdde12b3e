#pragma once

#include "base/codec.h"
#include "model/schema/limits.h"
#include "model/usage.h"

/// The JSON of a NodeReport's `status.usage`.
namespace farrier::codec {

template <>
inline constexpr auto kFields<GpuUsage> = [](auto& gpu, auto field) {
  field("address", gpu.address, "The GPU's PCI address.");
  field("watts", gpu.watts, "The watts that the GPU draws.");
  field("capWatts", gpu.capWatts, "The GPU's limit that is in force, in watts.");
  field("celsius", gpu.celsius, "The temperature of the GPU's hottest sensor, in degrees Celsius.");
  field("busyPercent", gpu.busyPercent, "How busy the GPU is, from 0 to 100.");
  field("memoryBytes", gpu.memoryBytes, "The GPU memory that is in use, in bytes.");
  field("capacityBytes", gpu.capacityBytes, "The GPU's total memory, in bytes.");
  field("megahertz", gpu.megahertz, "The GPU's core clock, in MHz.");
  field("throttledBy", gpu.throttledBy,
        "What lowers the GPU's clock now: power, thermal, prochot or other.");
  field("errors", gpu.errors,
        "The GPU's error counters that are above zero, by kind. It is absent if the driver has no "
        "counters.");
};

template <>
inline constexpr auto kFields<PodUsage> = [](auto& pod, auto field) {
  field("uid", pod.uid, "The UID of the pod, as it appears in the pod's cgroup.");
  field("gpus", pod.gpus, "The PCI addresses of the GPUs that the pod uses.");
  field("memoryBytes", pod.memoryBytes, "The GPU memory that the pod uses, in bytes.");
  field("spilledBytes", pod.spilledBytes,
        "The pod's GPU data that is in host memory instead, in bytes.");
  field("watts", pod.watts,
        "The pod's share of the draw of its GPUs, in proportion to the GPU memory that it uses.");
};

template <>
inline constexpr auto kFields<Usage> = [](auto& usage, auto field) {
  field("sampledAt", usage.sampledAt, "When the readings were taken.");
  field("gpus", usage.gpus, "The readings of each GPU. An unknown reading is left out.",
        maxItems(256));
  field("pods", usage.pods, "The pods that use GPU memory.", maxItems(256));
  field("wattHoursByDay", usage.wattHoursByDay,
        "The energy that the GPUs used on each of the last 92 days (UTC), in watt-hours.",
        maxProperties(128));
};

}  // namespace farrier::codec
