#pragma once

#include "kube/connection.h"
#include "model/gpu_test.h"

/// Commands with a verdict return 0 for Passed, 1 for Failed and 2 for Inconclusive.
namespace farrier::cli {

struct TestOptions {
  /// Its recipe may be the path of a file.
  GpuTestSpec spec;
  /// Each as NAME=COUNT.
  std::vector<std::string> resources;
  bool noWait = false;
};

/// What `farrier test` would create. It refuses a bad recipe, and needs no cluster.
Result<GpuTestSpec> specFrom(const TestOptions& options);

/// `farrier test`: creates a GpuTest, follows it on standard error, and prints its report.
Result<int> test(io::SystemLoop& loop, kube::Connection& cluster, const GpuTestSpec& spec,
                 bool noWait, bool json);

/// `farrier report`: of the GpuTest with that name, or else the latest of that node.
Result<int> report(kube::Connection& cluster, const std::string& name, bool json);

}  // namespace farrier::cli
