#pragma once

#include "cli/cluster.h"
#include "model/gpu_test.h"

/// Commands with a verdict return 0 for Passed, 1 for Failed and 2 for Inconclusive.
namespace farrier::cli {

struct TestOptions {
  /// Its recipe may be the path of a file.
  GpuTestSpec spec;
  /// Each as NAME=COUNT.
  std::vector<std::string> resources;
  bool noWait = false;
  /// Each as NAME=VALUE.
  std::vector<std::string> variables;
  /// These two are only for the recipe collective.
  std::string rackLabel;
  std::optional<std::int64_t> waitSeconds;
};

/// What `farrier test` would create. It refuses a bad recipe, and needs no cluster.
Result<GpuTestSpec> specFrom(const TestOptions& options);

/// `farrier test`: creates a GpuTest, follows it on standard error, and prints its report.
Result<Shown> test(const Context& context, const GpuTestSpec& spec, bool noWait);

/// `farrier report`: of the GpuTest or FabricTest with that name, or else the latest of that node.
Result<Shown> report(const Context& context, const std::string& name);

}  // namespace farrier::cli
