#pragma once

#include "kube/client.h"
#include "sim/machine.h"
#include "sim/options.h"
#include "sim/sim_pod.h"

namespace farrier::sim {

/// One pod on a simulated node. A test pod runs the real farrier-burn, on one CPU device for
/// each GPU, but a collective's speeds are made up. Any other pod runs nothing, and only shows as
/// Running.
class PodRunner {
 public:
  PodRunner(kube::Client& client, const LiveOptions& options, const Machine& machine)
      : client_(client), options_(options), machine_(machine) {}

  /// Takes the next step that the pod calls for, if any.
  void tick(const SimPod& pod);
  /// Kills the pod's process, as when the machine goes down.
  void kill() { burn_.reset(); }

 private:
  [[nodiscard]] bool runsBurn(const SimPod& pod) const;
  void startBurn(const SimPod& pod);
  void playCollective(const SimPod& pod);
  void reportRunning(const SimPod& pod);
  void reportEnded(const SimPod& pod, int exitCode);
  void send(kube::Request request);
  [[nodiscard]] io::Path terminationLog(const SimPod& pod) const;

  kube::Client& client_;
  const LiveOptions& options_;
  const Machine& machine_;
  std::optional<io::Child> burn_;
  std::optional<Duration> stoppingSince_;
  io::Handle call_;
};

}  // namespace farrier::sim
