#pragma once

#include "view/node_detail.h"

/// A node's GPUs side by side. It only points a person at a GPU, and decides nothing.
namespace farrier::view {

struct ComparedGpu {
  Gpu gpu;
  GpuUsage usage;
  /// Its faults, a test that it failed, and each way in which it differs from the node's other
  /// GPUs.
  std::vector<std::string> oddities;
};

std::vector<ComparedGpu> compareGpus(const NodeDetail& detail);

Table tableOf(const std::vector<ComparedGpu>& gpus);
Json asJson(const std::vector<ComparedGpu>& gpus);

}  // namespace farrier::view
