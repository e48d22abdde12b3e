#include "base/text.h"
#include "cli/doctor/checks.h"

namespace farrier::cli {

void checkSlurm(const Survey& survey, Diagnosis& found) {
  if (!survey.pods) return;
  std::map<SlurmOperator, std::set<std::string>> nodes;
  for (const SeenPod& pod : *survey.pods) {
    if (pod.slurmd && !pod.nodeName.empty()) nodes[pod.slurmd->by].insert(pod.nodeName);
  }
  if (const auto count = std::ssize(nodes[SlurmOperator::Slinky]); count > 0) {
    found.push_back(
        {Severity::Note, "Slinky", "",
         fmt::format("Slinky runs Slurm on {}. Farrier cordons a faulty one, so that Slinky drains "
                     "it in Slurm. Idle checks do not run on them.",
                     counted(count, "node")),
         "Set remediation.drain.letJobsFinish to how long Slurm's jobs may go on after a fault."});
  }
  const auto workers = std::ssize(nodes[SlurmOperator::Soperator]);
  if (workers == 0) return;
  if (!survey.farrier || !survey.farrier->drainsSoperator) {
    found.push_back(
        {Severity::Warning, "Soperator", "",
         fmt::format("Soperator runs Slurm on {}. Farrier is not set up to drain them in Slurm, so "
                     "a faulty one gets jobs until its worker pod is evicted.",
                     counted(workers, "node")),
         "Turn on its REST API and its accounting, and name the SlurmCluster in the chart value "
         "controller.soperator."});
  }
  found.push_back(
      {Severity::Note, "Soperator", "",
       "By default, Soperator deletes a Node that is not Ready for 15 minutes, as in a slow "
       "reboot. "
       "Idle checks do not run on its nodes.",
       "Raise soperatorchecks' --not-ready-timeout above remediation.timeouts.reboot."});
}

}  // namespace farrier::cli
