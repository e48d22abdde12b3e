#pragma once

#include "decide/decision.h"
#include "kube/transport.h"

namespace farrier::controller {

struct TestPodOptions {
  std::string ns;
  /// For a test that names none.
  std::string image;
  /// Where farrier-burn is copied from into any other image. Empty means `image`.
  std::string ownImage;
  std::vector<std::string> imagePullSecrets;
};

kube::Request createTestPod(const decide::StartTestPod& start, const TestPodOptions& options);

}  // namespace farrier::controller
