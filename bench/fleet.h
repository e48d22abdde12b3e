#pragma once

#include <nlohmann/json.hpp>

#include "bench.h"
#include "kube/requests.h"
#include "model/node.h"
#include "model/node_report.h"
#include "model/pod.h"

/// The objects of a large fleet, at the sizes that real ones have.
namespace farrier::bench {

inline constexpr int kPodsOnEachNode = 6;

inline std::string nodeName(int number) {
  return fmt::format("gpu-{}", number);
}

/// With the labels, conditions and images that a kubelet and NVIDIA's operator would give it.
inline kube::Request createNode(int number, Time now) {
  Json labels{{"kubernetes.io/hostname", nodeName(number)},
              {"kubernetes.io/os", "linux"},
              {"kubernetes.io/arch", "amd64"},
              {"farrier.dev/rack", fmt::format("r{}", number / 32)},
              {"nvidia.com/gpu.product", "NVIDIA-H100-80GB-HBM3"},
              {"nvidia.com/gpu.count", "8"},
              {"nvidia.com/cuda.driver-version.full", "570.86.15"}};
  for (int i = 0; i < 30; ++i)
    labels[fmt::format("feature.node.kubernetes.io/cpu-cpuid.FLAG{}", i)] = "true";
  const Json resources{{"cpu", "192"}, {"memory", "2Ti"}, {"pods", "110"}, {"nvidia.com/gpu", "8"}};
  Json status{{"capacity", resources},
              {"allocatable", resources},
              {"nodeInfo", {{"bootID", "boot"}, {"kubeletVersion", "v1.34.3"}}}};
  for (const std::string type : {"MemoryPressure", "DiskPressure", "PIDPressure", "Ready"})
    status["conditions"].push_back({{"type", type},
                                    {"status", type == "Ready" ? "True" : "False"},
                                    {"reason", "Kubelet" + type},
                                    {"lastTransitionTime", formatTime(now)}});
  for (int i = 0; i < 15; ++i)
    status["images"].push_back(
        {{"names", {fmt::format("registry.example.com/image-{}@sha256:{:064}", i, i)}},
         {"sizeBytes", 1 << 30}});
  return kube::create(Node::kResource, {nodeName(number)},
                      {{"metadata", {{"labels", labels}}}, {"status", status}});
}

inline NodeReportStatus reportOfEightGpus(Time now) {
  NodeReportStatus report{.bootId = "boot", .updatedAt = now};
  for (int gpu = 0; gpu < 8; ++gpu)
    report.gpus.push_back(
        {fmt::format("0000:{}b:00.0", gpu), "nvidia", "2330", "H100 SXM", "nvidia"});
  return report;
}

inline kube::Request createReport(int number, const NodeReportStatus& report) {
  return kube::create(NodeReport::kResource, {nodeName(number)}, {{"status", toJson(report)}});
}

/// With the serials, ports and power limits that an agent would add.
inline kube::Request createFullReport(int number, Time now) {
  NodeReportStatus report = reportOfEightGpus(now);
  for (int index = 0; Gpu & gpu : report.gpus) {
    const int id = (number * 8) + index;
    const std::size_t noise = std::hash<std::string>()(std::to_string(id));
    gpu.serial = fmt::format("16549{:08}", id);
    gpu.uuid = fmt::format("GPU-{:016x}-{:016x}", noise, ~noise);
    gpu.driverVersion = "570.86.15";
    gpu.firmware = "96.00.99.00.01";
    report.nics.push_back({fmt::format("mlx5_{}/1", index++), "ACTIVE", true, 400, "28.39.3560"});
    report.power.devices.push_back({gpu.address, true, {}, "", {}, 700, 700, 700, 200, 700});
  }
  return createReport(number, report);
}

/// None is a DaemonSet's, so the controller has a use for every one.
inline kube::Request createPod(int number, int index) {
  const auto job = fmt::format("pretrain-{}-{}", number / (index == 0 ? 10 : 16), index);
  const Json container{{"name", "trainer"},
                       {"image", "registry.example.com/trainer:1"},
                       {"resources", {{"limits", {{"cpu", "8"}, {"nvidia.com/gpu", "1"}}}}}};
  return kube::create(Pod::kResource,
                      {fmt::format("{}-worker-{}", job, nodeName(number)), "default"},
                      {{"metadata", {{"labels", {{"batch.kubernetes.io/job-name", job}}}}},
                       {"spec", {{"nodeName", nodeName(number)}, {"containers", {container}}}}});
}

inline kube::Request setCondition(const std::string& node, std::string_view type, Time now) {
  const Json condition{{"type", type},
                       {"status", "True"},
                       {"lastHeartbeatTime", formatTime(now)},
                       {"lastTransitionTime", formatTime(now)}};
  return kube::strategicPatch(Node::kResource, {node},
                              {{"status", {{"conditions", Json::array({condition})}}}}, "status");
}

/// What an agent and a kubelet each send every five minutes when nothing has changed.
inline std::vector<kube::Request> heartbeatsOf(int number, Time now) {
  const Meta node{nodeName(number)};
  const Json ready{{"type", "Ready"}, {"lastHeartbeatTime", formatTime(now)}};
  return {
      kube::mergePatch(NodeReport::kResource, node, {{"status", {{"updatedAt", formatTime(now)}}}}),
      kube::strategicPatch(Node::kResource, node,
                           {{"status", {{"conditions", Json::array({ready})}}}}, "status")};
}

/// No limit keeps a fault from its taint. With no reset, no simulated node gets as far as a test,
/// which would take this machine's processors.
inline Json policyOfRepairs() {
  return {{"mode", "Auto"},
          {"remediation",
           {{"enable", true},
            {"resetGpus", false},
            {"maxTainted", "100%"},
            {"breaker", {{"threshold", "100%"}}}}}};
}

}  // namespace farrier::bench
