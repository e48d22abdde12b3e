#include "model/usage.h"

#include "base/codec.h"

namespace farrier {
namespace codec {

template <>
constexpr auto kFields<GpuUsage> = [](auto& gpu, auto field) {
  field("address", gpu.address);
  field("watts", gpu.watts);
  field("capWatts", gpu.capWatts);
  field("celsius", gpu.celsius);
  field("busyPercent", gpu.busyPercent);
  field("memoryBytes", gpu.memoryBytes);
  field("capacityBytes", gpu.capacityBytes);
};

template <>
constexpr auto kFields<PodUsage> = [](auto& pod, auto field) {
  field("uid", pod.uid);
  field("gpus", pod.gpus);
  field("memoryBytes", pod.memoryBytes);
  field("spilledBytes", pod.spilledBytes);
  field("watts", pod.watts);
};

template <>
constexpr auto kFields<Usage> = [](auto& usage, auto field) {
  field("sampledAt", usage.sampledAt);
  field("gpus", usage.gpus);
  field("pods", usage.pods);
  field("wattHoursByDay", usage.wattHoursByDay);
};

}  // namespace codec

template <>
Usage fromJson<Usage>(JsonView json) {
  Usage usage;
  codec::read(json, usage);
  return usage;
}

template <>
NodeUsage fromJson<NodeUsage>(JsonView json) {
  return {fromJson<Meta>(json["metadata"]), fromJson<Usage>(json["status"]["usage"])};
}

template <>
Json toJson<Usage>(const Usage& value) {
  return codec::write(value);
}

}  // namespace farrier
