#pragma once

#include "decide/decision.h"
#include "kube/transport.h"

namespace farrier::controller {

struct TestPodOptions {
  std::string ns;
  std::string image;
};

kube::Request createTestPod(const decide::StartTestPod& start, const TestPodOptions& options);

}  // namespace farrier::controller
