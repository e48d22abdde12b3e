#pragma once

#include <map>

#include "io/log.h"
#include "sim/pod_runner.h"

namespace farrier::sim {

/// Simulates one node: registers it, keeps the real agent and its pods running, and goes down and
/// comes back when the agent runs the reboot command.
class Kubelet {
 public:
  /// A new node registers with the staging label and the intake taint. A trainer's agent has NVML.
  enum class Role : std::uint8_t { Serving, New, Trainer };

  Kubelet(kube::Client& client, log::Complaints& complaints, const LiveOptions& options,
          std::string name, const Vendor& vendor, Role role = Role::Serving);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Machine& machine() const { return machine_; }

  [[nodiscard]] const Vendor& vendor() const { return vendor_; }
  [[nodiscard]] bool isTrainer() const { return role_ == Role::Trainer; }

  void tick(const std::vector<const SimPod*>& pods);

 private:
  void followPower();
  void keepAgent();
  void keepNodeStatus();
  void keepPods(const std::vector<const SimPod*>& pods);
  [[nodiscard]] Json nodeStatus(bool ready) const;

  kube::Client& client_;
  log::Complaints& complaints_;
  const LiveOptions& options_;
  std::string name_;
  const Vendor& vendor_;
  Role role_;
  Machine machine_;
  std::int64_t rebootsHandled_;
  /// Set while the machine is down.
  std::optional<Duration> upAt_;
  Duration readyAt_{};
  Duration nextAgentStart_{};
  bool registered_ = false;
  /// The boot id and readiness that the API server has.
  std::pair<std::string, bool> reported_;
  /// The uid of the pod that has the GPUs open.
  std::string holder_;
  std::optional<io::Child> agent_;
  std::map<std::string, PodRunner> pods_;
  io::Handle call_;
};

}  // namespace farrier::sim
