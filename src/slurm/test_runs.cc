// The part of a NodeManager that runs farrier-burn. On a drained node it is the agent's child,
// since Slurm starts no job there. An idle check is a job, so that Slurm starts none beside it.

#include "base/text.h"
#include "slurm/commands.h"
#include "slurm/node_manager.h"

namespace farrier::slurm {
namespace {

// The run ended with the agent that started it, which says nothing about the node.
void restartTest(NodeRecord& record, const TestRun& run) {
  for (GpuTest& test : record.tests) {
    if (test.meta.uid == run.testUid && !test.status.verdict) test.status = {};
  }
}

/// Returns false if the run's job has gone with no result, as when it was cancelled.
bool followJob(TestRun& run, const std::vector<SlurmJob>& jobs) {
  const SlurmJob* job = findBy(jobs, &SlurmJob::id, run.job);
  if (job == nullptr) return false;
  if (job->state == "COMPLETED" || job->state == "FAILED") run.exitCode = job->state == "FAILED";
  return !job->hasEnded() || run.exitCode;
}

}  // namespace

void NodeManager::followRuns(NodeRecord& record, const std::vector<SlurmJob>& jobs) {
  const auto isLost = [&](TestRun& run) {
    if (run.exitCode) return false;
    if (const auto child = children_.find(run.test); child != children_.end()) {
      run.exitCode = child->second.exitCode;
    } else if (run.job.empty()) {
      restartTest(record, run);
      return true;
    } else if (!followJob(run, jobs)) {
      return true;
    }
    if (run.exitCode) run.message = host_.read(options_.files.resultOf(run.test));
    return false;
  };
  for (TestRun& run : std::exchange(record.runs, {})) {
    if (!isLost(run)) record.runs.push_back(std::move(run));
  }
}

bool NodeManager::startRun(const decide::StartTestPod& start) {
  const Meta test = start.test.meta;
  const auto started = [this, test](const Result<std::string>& job) {
    attempts_[test.uid] = {loop_.now(), job ? "" : printable(job.error().message)};
    NodeRecord next = record_;
    // In a federation, the id is followed by a semicolon and the cluster's name.
    if (job)
      next.runs.push_back(
          {test.name, test.uid, loop_.now(), std::string(split(trim(*job), ';').front())});
    return store(std::move(next));
  };
  const Files& files = options_.files;
  if (start.test.spec.givesWay()) {
    run(submitBurn(start, options_.burnProgram, files, node_),
        [this, started](const Result<std::string>& job) {
          if (started(job)) read();
        });
    return false;
  }
  auto process = host_.start(burn(start, options_.burnProgram, files), files.logOf(test.name),
                             [this, test](int exitCode) {
                               children_[test.name].exitCode = exitCode;
                               wake();
                             });
  if (!process) return started(std::unexpected(process.error()));
  children_[test.name] = {std::move(*process)};
  return started("");
}

bool NodeManager::stopRun(const Meta& pod) {
  const auto forget = [this, pod] {
    children_.erase(pod.name);
    NodeRecord next = record_;
    std::erase_if(next.runs, [&](const TestRun& each) { return each.test == pod.name; });
    return store(std::move(next));
  };
  const TestRun* known = findBy(record_.runs, &TestRun::test, pod.name);
  if (pod.uid.empty() || (known != nullptr && known->exitCode)) return forget();
  run(slurmCommand({"scancel", pod.uid}), [this, forget](const Result<std::string>& output) {
    if (!output) return retry({"cannot cancel the idle check: " + output.error().message});
    if (forget()) read();
  });
  return false;
}

}  // namespace farrier::slurm
