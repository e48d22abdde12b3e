#include "model/pod.h"

#include "base/text.h"
#include "model/demand.h"

namespace farrier {
namespace {

bool hasGpuLimit(JsonView container) {
  // An extended resource always has a limit, whether or not it has a request.
  return std::ranges::any_of(container["resources"]["limits"].members(), [](const auto& limit) {
    return isGpuResource(limit.first) && limit.second.text() != "0";
  });
}

JsonView controllerOf(JsonView metadata) {
  for (const JsonView owner : metadata["ownerReferences"].items()) {
    if (owner["controller"].isTrue()) return owner;
  }
  return {};
}

/// The outermost owner comes first, because a JobSet's pods also belong to several Jobs.
constexpr std::array kJobLabels{"jobset.sigs.k8s.io/jobset-name",
                                "training.kubeflow.org/job-name",
                                "volcano.sh/job-name",
                                "leaderworkerset.sigs.k8s.io/name",
                                "ray.io/cluster",
                                "batch.kubernetes.io/job-name"};

bool isInGang(JsonView metadata) {
  constexpr std::array<std::string_view, 4> kServices{"", "ReplicaSet", "StatefulSet", "DaemonSet"};
  return !contains(kServices, controllerOf(metadata)["kind"].text()) ||
         std::ranges::any_of(kJobLabels,
                             [&](const char* label) { return metadata["labels"][label].exists(); });
}

std::optional<Time> placedAt(JsonView status) {
  for (const JsonView condition : status["conditions"].items()) {
    if (condition["type"].text() == "PodScheduled" && condition["status"].text() == "True")
      return parseTime(condition["lastTransitionTime"].text());
  }
  return std::nullopt;
}

std::string jobOf(JsonView metadata) {
  const auto named = [&](JsonView name) {
    return fmt::format("{}/{}", metadata["namespace"].text(), name.text());
  };
  for (const char* label : kJobLabels) {
    if (const JsonView name = metadata["labels"][label]; name.exists()) return named(name);
  }
  const JsonView owner = controllerOf(metadata);
  return named((owner.exists() ? owner : metadata)["name"]);
}

// A JobSet makes new Jobs when it restarts, so their uids would split one run into several. So
// would the owners of an MPIJob's launcher and of a LeaderWorkerSet's leader, which are not the
// workers'.
std::string jobIdOf(JsonView metadata, std::string_view job) {
  const JsonView labels = metadata["labels"];
  for (const char* label :
       {"jobset.sigs.k8s.io/jobset-uid", "leaderworkerset.sigs.k8s.io/group-key"}) {
    if (labels[label].exists()) return shortHash(labels[label].text());
  }
  const JsonView owner = controllerOf(metadata);
  const bool ownsEveryRank =
      split(job, '/').back() == owner["name"].text() && owner["kind"].text() != "MPIJob";
  return ownsEveryRank ? shortHash(owner["uid"].text()) : "";
}

bool isServer(JsonView pod) {
  const auto restart = pod["spec"]["restartPolicy"].text();
  return (restart != "Never" && restart != "OnFailure") ||
         pod["metadata"]["labels"]["ray.io/serve"].exists();
}

bool hasCondition(JsonView status, std::string_view type) {
  return std::ranges::any_of(status["conditions"].items(), [&](JsonView condition) {
    return condition["type"].text() == type && condition["status"].text() == "True";
  });
}

/// `is` tells whether the Slurm node has a state or a flag, in Slinky's spelling.
Slurmd slurmdWith(SlurmOperator by, JsonView pod, const std::function<bool(const char*)>& is) {
  const bool isEmpty =
      is("Idle") || is("Down") || is("Future") || pod["status"]["phase"].text() == "Pending";
  return {.by = by,
          .isBusy = !isEmpty || is("Completing"),
          .isDraining = is("Drain") && !is("Undrain")};
}

// Slinky's disruption budget refuses to evict a pod with its label. But Slinky takes that label and
// its conditions off whenever it cannot reach Slurm, and the jobs still run then.
void readSlinky(JsonView json, Pod& pod) {
  const auto is = [&](const char* state) {
    return hasCondition(json["status"], fmt::format("SlurmNodeState{}", state));
  };
  pod.slurmd = slurmdWith(SlurmOperator::Slinky, json, is);
  const bool isShown = !pod.slurmd->isBusy || is("Allocated") || is("Mixed");
  pod.mustFinish =
      json["metadata"]["labels"]["nodeset.slinky.slurm.net/pod-protect"].text() == "true" ||
      (!isShown && hasCondition(json["status"], "Ready"));
}

void readSlurmd(JsonView json, Pod& pod) {
  const JsonView metadata = json["metadata"];
  const JsonView owner = controllerOf(metadata);
  if (owner["kind"].text() == "NodeSet" &&
      owner["apiVersion"].text().starts_with("slinky.slurm.net/"))
    return readSlinky(json, pod);
  if (metadata["labels"]["slurm.nebius.ai/worker"].text() != "true") return;
  const std::string_view state = metadata["annotations"][kSlurmStateAnnotation].text();
  pod.slurmd = slurmdWith(SlurmOperator::Soperator, json, [&](const char* word) {
    return contains(split(state, '+'), uppercase(word));
  });
  pod.slurmd->cluster = metadata["labels"]["app.kubernetes.io/instance"].text();
  pod.slurmd->state = state;
}

std::string explanation(JsonView state) {
  constexpr std::size_t kMaxBytes = 300;
  const auto message = state["message"].text();
  const auto text =
      fmt::format("{}{}{}", state["reason"].text(), message.empty() ? "" : ": ", message);
  return shorten(printable(text), kMaxBytes);
}

std::string troubleOf(JsonView status) {
  if (status["reason"].exists()) return explanation(status);
  for (const JsonView condition : status["conditions"].items()) {
    const auto type = condition["type"].text();
    const bool holds = condition["status"].text() == "True";
    if ((type == "PodScheduled" && !holds) || (type == "DisruptionTarget" && holds)) {
      return explanation(condition);
    }
  }
  auto containers = status["initContainerStatuses"].items();
  std::erase_if(containers, [](JsonView each) {
    return each["state"]["terminated"]["exitCode"].integer() == 0;
  });
  std::ranges::copy(status["containerStatuses"].items(), std::back_inserter(containers));
  for (const JsonView container : containers) {
    const JsonView state = container["state"];
    if (state["waiting"].exists()) return explanation(state["waiting"]);
    if (state["terminated"].exists()) return explanation(state["terminated"]);
  }
  return {};
}

TestPodDetails readTestDetails(JsonView json) {
  TestPodDetails details{.testUid = controllerOf(json["metadata"])["uid"].string(),
                         .nodeName = json["metadata"]["annotations"][kTestNodeAnnotation].string(),
                         .trouble = troubleOf(json["status"]),
                         .address = json["status"]["podIP"].string()};
  for (const JsonView container : json["spec"]["containers"].items())
    details.isHandedGpus = container["securityContext"]["privileged"].isTrue();
  details.isBeingSetUp = details.trouble.starts_with("ContainerCreating") ||
                         details.trouble.starts_with("PodInitializing");
  for (const char* reason :
       {"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"})
    details.lacksImage = details.lacksImage || details.trouble.starts_with(reason);
  for (const JsonView container : json["status"]["containerStatuses"].items()) {
    details.terminationMessage = container["state"]["terminated"]["message"].text();
    details.startedAt = parseTime(container["state"]["running"]["startedAt"].text());
  }
  return details;
}

}  // namespace

std::optional<OwnerReference> ownerIn(JsonView metadata) {
  const JsonView owner = controllerOf(metadata);
  if (!owner.exists()) return std::nullopt;
  return OwnerReference{owner["apiVersion"].string(), owner["kind"].string(),
                        owner["name"].string(), owner["uid"].string()};
}

bool asksForGpu(JsonView pod) {
  const JsonView spec = pod["spec"];
  const JsonView annotations = pod["metadata"]["annotations"];
  // A claim may be for any device. Taking it for a GPU only ever makes Farrier wait.
  return std::ranges::any_of(spec["containers"].items(), hasGpuLimit) ||
         std::ranges::any_of(spec["initContainers"].items(), hasGpuLimit) ||
         !spec["resourceClaims"].items().empty() || annotations["gpu-fraction"].exists() ||
         annotations["gpu-memory"].exists();
}

template <>
Pod fromJson<Pod>(JsonView json) {
  const JsonView metadata = json["metadata"];
  Pod pod{.meta = fromJson<Meta>(metadata),
          .nodeName = json["spec"]["nodeName"].string(),
          .phase = parseEnum<PodPhase>(json["status"]["phase"].text()).value_or(PodPhase::Unknown),
          .terminating = metadata["deletionTimestamp"].exists(),
          .tiedToNode = controllerOf(metadata)["kind"].text() == "DaemonSet" ||
                        metadata["annotations"]["kubernetes.io/config.mirror"].exists(),
          .labelledFarrier = metadata["labels"][kPartOfLabel].text() == "farrier",
          .usesGpu = asksForGpu(json),
          .manifestHash = metadata["annotations"]["kubernetes.io/config.mirror"].string(),
          .load = readPodLoad(json),
          .placedAt = placedAt(json["status"])};
  if (const JsonView owner = controllerOf(metadata); owner["kind"].text() == "DaemonSet")
    pod.daemonSet = owner["name"].text();
  if (!pod.tiedToNode) pod.owner = ownerIn(metadata);
  if (pod.usesGpu) pod.job = jobOf(metadata);
  readSlurmd(json, pod);
  pod.inGang = pod.usesGpu && !pod.slurmd && isInGang(metadata);
  if (pod.inGang) pod.jobId = jobIdOf(metadata, pod.job);
  pod.serves = isServer(json);
  if (metadata["labels"][kTestLabel].exists()) pod.test = readTestDetails(json);
  if (metadata["labels"][kMaintenanceLabel].exists()) pod.work = readTestDetails(json);
  pod.graceEndsAt = parseTime(metadata["deletionTimestamp"].text());
  // A gated pod waits for its queue, and not yet for a node.
  const bool waits = pod.nodeName.empty() && !pod.terminating && !pod.isFinished() &&
                     json["spec"]["schedulingGates"].items().empty();
  if (auto demand = waits ? readDemand(json) : std::nullopt)
    pod.demand = std::make_shared<const Demand>(std::move(*demand));
  return pod;
}

}  // namespace farrier
