#pragma once

#include <array>
#include <memory>
#include <optional>

#include "base/enum.h"
#include "model/meta.h"
#include "model/pod_load.h"

namespace farrier {

inline constexpr std::string_view kTestLabel = "farrier.dev/test";
inline constexpr std::string_view kTestNodeAnnotation = "farrier.dev/node";
inline constexpr std::string_view kPurposeLabel = "farrier.dev/purpose";
inline constexpr std::string_view kMaintenanceLabel = "farrier.dev/maintenance";
inline constexpr std::string_view kPartOfLabel = "app.kubernetes.io/part-of";

enum class PodPhase : std::uint8_t { Unknown, Pending, Running, Succeeded, Failed };
constexpr auto enumNames(PodPhase /*tag*/) {
  return std::array{"Unknown", "Pending", "Running", "Succeeded", "Failed"};
}

struct Demand;

/// The object that controls another, in the same namespace.
struct OwnerReference {
  std::string apiVersion;
  std::string kind;
  std::string name;
  std::string uid;

  bool operator==(const OwnerReference&) const = default;
};

std::optional<OwnerReference> ownerIn(JsonView metadata);

/// What is kept only for a pod that Farrier has made, for a GpuTest or a Maintenance.
struct TestPodDetails {
  std::string testUid;
  /// This is the node that the pod is meant for, which is known before the pod is scheduled.
  std::string nodeName;
  /// This says why the pod is not running, in the scheduler's or the kubelet's words.
  std::string trouble;
  std::string terminationMessage;
  std::string address;
  /// The pod is privileged, and does not request its GPUs from the scheduler.
  bool isHandedGpus = false;
  /// The kubelet has begun to start the pod. It reports nothing more while it pulls an image.
  bool isBeingSetUp = false;
  /// A registry has refused one of its images, or could not be reached.
  bool lacksImage = false;
  /// When the test itself began to run.
  std::optional<Time> startedAt;
};

/// The operators that run Slurm on Kubernetes.
enum class SlurmOperator : std::uint8_t { Slinky, Soperator };
constexpr auto enumNames(SlurmOperator /*tag*/) {
  return std::array{"Slinky", "Soperator"};
}

/// A pod that is one node of a Slurm cluster. It holds its GPUs even while it runs no job.
struct Slurmd {
  SlurmOperator by = SlurmOperator::Slinky;
  /// It runs a job, or its operator does not show whether it does.
  bool isBusy = true;
  /// Slurm starts no new job on it.
  bool isDraining = false;
  /// Under Soperator, the name of its SlurmCluster, and the value of `kSlurmStateAnnotation`.
  std::string cluster;
  std::string state;
};

/// Soperator shows nothing of a worker's state in Slurm. So while Farrier keeps its Node out of
/// service, the controller copies that state to the pod, as in "DRAIN+IDLE".
inline constexpr const char* kSlurmStateAnnotation = "farrier.dev/slurm-state";

/// The parts of a Pod that Farrier reads.
struct Pod {
  static constexpr Resource kResource{"v1", "Pod", "pods"};

  Meta meta;
  std::string nodeName;
  PodPhase phase = PodPhase::Unknown;
  bool terminating = false;
  /// A DaemonSet's pod or a static one, which no eviction can move.
  bool tiedToNode = false;
  /// Anyone can set the label, so it counts only in Farrier's namespace.
  bool labelledFarrier = false;
  bool usesGpu = false;
  /// For a static pod, what its cgroup has in place of the uid.
  std::string manifestHash;
  /// For a pod with GPUs, the job that it is part of, as namespace/name.
  std::string job;
  std::optional<TestPodDetails> test;
  /// Set while it waits for a node with GPUs.
  std::shared_ptr<const Demand> demand;
  PodLoad load;
  /// The pods of this pod's job depend on each other, unlike the replicas of a service.
  bool inGang = false;
  std::optional<Time> placedAt;
  /// The name of the DaemonSet that owns it, if one does.
  std::string daemonSet;
  /// For a terminating pod, when its grace period ends.
  std::optional<Time> graceEndsAt;
  /// Set for the pod of a Maintenance. Its `testUid` is the uid of the Remediation.
  std::optional<TestPodDetails> work;
  /// Unset for a pod that is tied to its node.
  std::optional<OwnerReference> owner;
  /// Tells the pod's job from an earlier one of the same name. It is empty if nothing does.
  std::string jobId;
  /// The pod answers requests, and so may wait for any length of time.
  bool serves = false;
  /// Its work may not be interrupted, but ends by itself once the node gets no more.
  bool mustFinish = false;
  std::optional<Slurmd> slurmd;

  /// An eviction would interrupt a job on the GPUs, or any job of Slurm's.
  [[nodiscard]] bool runsJob() const { return slurmd ? slurmd->isBusy : usesGpu; }

  /// Any workload can have a test's label, so the label counts only in Farrier's own namespace.
  [[nodiscard]] bool isTestPod(std::string_view ownNamespace) const {
    return test && meta.ns == ownNamespace;
  }
  [[nodiscard]] bool isFinished() const {
    return phase == PodPhase::Succeeded || phase == PodPhase::Failed;
  }
  /// Returns the UID that the host's cgroups use for the pod.
  [[nodiscard]] const std::string& hostUid() const {
    return manifestHash.empty() ? meta.uid : manifestHash;
  }
  /// Returns the node that the pod is on, or is waiting to test.
  [[nodiscard]] const std::string& home() const {
    return nodeName.empty() && test ? test->nodeName : nodeName;
  }
};

/// A pod or a pod template can request a GPU by a resource, a claim or KAI's annotations.
bool asksForGpu(JsonView pod);

template <>
Pod fromJson<Pod>(JsonView json);

}  // namespace farrier
