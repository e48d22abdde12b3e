#pragma once

#include <functional>

#include "model/fabric_test.h"

/// One trial of a FabricTest: the GpuTests that it needs, and how it ends.
namespace farrier::decide {

/// What a FabricTest's decision may ask about the cluster.
struct FabricInputs {
  std::function<FabricMember(const std::string& node)> memberOf;
  /// Why the node cannot take part now; empty if it can.
  std::function<std::string(const std::string& node)> obstacleOn;
  /// Null if there is no GpuTest with that name.
  std::function<const GpuTest*(const std::string& name)> findTest;
};

/// The trial with its results, if it has ended. Otherwise the GpuTests to create are added to
/// `missing`.
Trial followTrial(const FabricTest& test, std::int64_t index, const FabricInputs& inputs, Time now,
                  std::vector<GpuTest>& missing);

}  // namespace farrier::decide
