#include "slurm/objects.h"

#include "base/text.h"
#include "slurm/host_list.h"

namespace farrier::slurm {
namespace {

// A list that cannot be read may name the node.
bool listHas(std::string_view hostList, const std::string& node) {
  const auto names = expandHostList(hostList);
  return !names || contains(*names, node);
}

Labels labelsOf(const SlurmNode& node) {
  Labels labels{{"kubernetes.io/hostname", node.name}};
  for (const std::string& partition : node.partitions)
    labels["partition.slurm.farrier.dev/" + partition] = "true";
  for (const std::string& feature : node.features) {
    const auto parts = split(feature, '=');
    labels[fmt::format("feature.slurm.farrier.dev/{}", parts.front())] =
        parts.size() > 1 ? parts.back() : "true";
  }
  return labels;
}

// The agent's own count of GPUs stands in for a device plugin's, since many sites define no GRES.
Node nodeOf(const SlurmNode& slurmNode, const NodeRecord& record, const NodeReport& report) {
  Node node = record.marks;
  node.meta = {.name = slurmNode.name, .uid = slurmNode.name};
  node.labels.merge(labelsOf(slurmNode));
  node.bootId = report.status.bootId;
  // Slurm also marks a node as not responding for a moment after each resume.
  const bool isUp =
      !(slurmNode.is("NOT_RESPONDING") && slurmNode.isOut()) && !slurmNode.is("REBOOT_ISSUED");
  node.conditions.push_back({.type = "Ready", .status = isUp ? "True" : "Unknown"});
  const std::int64_t gpus =
      std::max(record.gpuNode ? record.gpuNode->status.gpus : 0, std::ssize(report.status.gpus));
  if (gpus > 0) node.capacity = node.allocatable = {{"gpu", gpus}};
  return node;
}

// Without GRES or a cgroup for devices, a job can use a GPU that it did not ask for.
Pod podOfJob(const SlurmJob& job, const SlurmNode& node, std::int64_t gpus) {
  const bool isCompleting = job.state == "COMPLETING";
  const bool isExclusive = job.refusesOversubscription && job.cpusOnEachNode >= node.cpus;
  Pod pod{.meta = {.name = job.name, .uid = job.id, .createdAt = job.startedAt.value_or(Time())},
          .nodeName = node.name,
          .phase = PodPhase::Running,
          .terminating = isCompleting,
          .usesGpu = true,
          .manifestHash = "job_" + job.id,
          .job = job.name,
          .load = {.gpuUnits = static_cast<double>(isExclusive ? gpus : job.gpusOnEachNode)},
          .placedAt = job.startedAt,
          .graceEndsAt = isCompleting ? job.endedAt : std::nullopt,
          .mustFinish = !job.allowsRequeue};
  if (job.hasEnded()) pod.phase = job.state == "COMPLETED" ? PodPhase::Succeeded : PodPhase::Failed;
  return pod;
}

Pod podOfRun(const TestRun& run, const SlurmJob* job, const std::string& node) {
  Pod pod{
      .meta = {.name = run.test, .ns = kOwnNamespace, .uid = run.job, .createdAt = run.startedAt},
      .nodeName = node,
      .phase = PodPhase::Running,
      .terminating = job != nullptr && job->state == "COMPLETING" && run.testUid.empty(),
      .labelledFarrier = true,
      .test = TestPodDetails{.testUid = run.testUid, .terminationMessage = run.message}};
  if (run.exitCode) {
    pod.phase = *run.exitCode == 0 ? PodPhase::Succeeded : PodPhase::Failed;
    pod.test->trouble = fmt::format("it exited with {}", *run.exitCode);
  } else if (job != nullptr && job->isPending()) {
    pod.phase = PodPhase::Pending;
    pod.test->trouble = printable(job->whyPending);
  }
  return pod;
}

/// Whether only the lack of a node keeps the job waiting, and this node could be one of its nodes.
bool couldUse(const SlurmJob& job, const SlurmNode& node) {
  const auto begins = [&](std::string_view start) { return job.whyPending.starts_with(start); };
  const auto isShared = [&](const std::string& name) { return contains(node.partitions, name); };
  return job.state == "PENDING" && std::ranges::any_of(job.partitions, isShared) &&
         std::ranges::any_of(
             std::array{"None", "Resources", "Priority", "ReqNodeNotAvail", "Nodes required"},
             begins);
}

}  // namespace

NodeObjects objectsOf(const SlurmNode& node, const std::vector<SlurmJob>& jobs,
                      const NodeRecord& record, const NodeReport& report, std::int64_t user) {
  NodeObjects objects{.node = nodeOf(node, record, report)};
  const std::int64_t gpus = objects.node.capacity.empty() ? 0 : objects.node.capacity.at("gpu");
  for (const TestRun& run : record.runs)
    objects.pods.push_back(podOfRun(run, findBy(jobs, &SlurmJob::id, run.job), node.name));
  for (const SlurmJob& job : jobs) {
    if (job.user == user && job.nice == kNiceOfCheck) {
      // The agent may have stopped just after it submitted a check. Its pod then has no test.
      if (job.wantedNodes == node.name && !job.hasEnded() &&
          findBy(record.runs, &TestRun::job, job.id) == nullptr)
        objects.pods.push_back(podOfRun({.test = job.id, .job = job.id}, &job, node.name));
    } else if (job.isPending()) {
      if (!objects.waiting && couldUse(job, node)) objects.waiting = {"job " + job.name, Time()};
    } else if (listHas(job.nodes, node.name)) {
      Pod pod = podOfJob(job, node, gpus);
      if (job.hasEnded()) {
        objects.ended.push_back({std::move(pod), job.endedAt.value_or(Time())});
      } else {
        objects.pods.push_back(std::move(pod));
      }
    }
  }
  return objects;
}

decide::Snapshot snapshotOf(const NodeObjects& objects, const NodeRecord& record,
                            const NodeReport& report, const FleetPolicy* policy) {
  decide::Snapshot snapshot{.name = objects.node.meta.name,
                            .node = &objects.node,
                            .report = &report,
                            .gpuNode = record.gpuNode ? &*record.gpuNode : nullptr,
                            .policy = policy,
                            .ownNamespace = kOwnNamespace,
                            .waiting = objects.waiting,
                            .publishesFaults = false};
  for (const Remediation& each : record.remediations) snapshot.remediations.push_back(&each);
  for (const GpuTest& each : record.tests) snapshot.tests.push_back(&each);
  for (const Pod& each : objects.pods) snapshot.pods.push_back(&each);
  return snapshot;
}

}  // namespace farrier::slurm
