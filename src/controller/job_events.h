#pragma once

#include <map>

#include "decide/jobs/job_notices.h"
#include "kube/events.h"

namespace farrier::controller {

/// These kinds are often made by another controller.
inline constexpr auto kOwnedKinds = std::to_array<Resource>({
    {"batch/v1", "Job", "jobs"},
    {"apps/v1", "ReplicaSet", "replicasets"},
    {"apps/v1", "StatefulSet", "statefulsets"},
    {"jobset.x-k8s.io/v1alpha2", "JobSet", "jobsets"},
    {"ray.io/v1", "RayCluster", "rayclusters"},
});

/// Puts Events on the pods that a fault has hit, and on each of their owners up to the top one.
class JobEvents {
 public:
  /// `events` is not the nodes' recorder, so that a storm of evictions crowds out none of theirs.
  JobEvents(kube::Client& client, kube::EventRecorder& events) : client_(client), events_(events) {}

  /// A rank that crashes may be deleted before its node's agent has reported the fault.
  void noteEnded(const Pod& pod);
  void tell(const decide::Snapshot& snapshot);
  void tell(const decide::JobNotice& notice);

 private:
  /// An owner that may have an owner of its own.
  struct Ascent {
    decide::JobNotice notice;
    const Resource* resource = nullptr;
    Meta owner;
    int level = 0;
  };

  /// Returns false if the object has had the notice already.
  bool warn(const Resource& resource, const Meta& object, const decide::JobNotice& notice);
  void tellOwner(const decide::JobNotice& notice, const OwnerReference& owner, int level);
  void readNextOwner();
  void forgetOld(Time now);

  kube::Client& client_;
  kube::EventRecorder& events_;
  /// By node, oldest first.
  std::map<std::string, std::vector<decide::EndedPod>> ended_;
  Time sweptAt_;
  /// When each object was told each notice.
  std::map<std::string, Time> told_;
  std::deque<Ascent> ascents_;
  io::Handle reading_;
};

}  // namespace farrier::controller
