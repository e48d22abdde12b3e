#include "cli/agents.h"

#include "kube/requests.h"

namespace farrier::cli {

bool isRunningAgent(const Pod& pod, const std::string& ns) {
  return pod.meta.ns == ns && pod.phase == PodPhase::Running && !pod.terminating;
}

kube::Request askForUsage(const Pod& agent) {
  return {.path = kube::pathOf(Pod::kResource, agent.meta) + ":8080/proxy/usage",
          .timeout = 2s,
          .retry = false};
}

}  // namespace farrier::cli
