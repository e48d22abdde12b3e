#include "agent/slurm_agent.h"

#include "agent/recall.h"
#include "agent/reporter.h"
#include "agent/usage.h"
#include "decide/faults/node_report.h"

namespace farrier::agent {

SlurmAgent::SlurmAgent(io::Loop& loop, const io::ProcessRunner& runProcess, const Options& options,
                       Watch watch, slurm::NodeHost& host, slurm::NodeRecord record,
                       slurm::NodeManager::Options slurm,
                       std::function<void(slurm::Findings)> publish)
    : loop_(loop),
      publish_(std::move(publish)),
      host_(
          loop, complaints_, runProcess, options, std::move(watch),
          [this](const Order& /*order*/, auto done) { return manager_.readFacts(std::move(done)); },
          [this] { onChange(); }),
      manager_(loop, runProcess, host, std::move(record), std::move(slurm),
               {.report =
                    [this] {
                      NodeReportStatus status = host_.status();
                      status.unclaimedUse = unclaimed_;
                      return status;
                    },
                .state = [this]() -> const AgentState& { return observer().state(); },
                .recall = [this](const auto& note) { return recall(note); },
                .onGpuNode = [this](const GpuNode& gpuNode) { take(gpuNode); }}) {}

// A note shows that an agent has watched this host before. The faults in the log are then not
// history, although the state file is new.
bool SlurmAgent::recall(const std::optional<slurm::Note>& note) {
  Observer& observer = host_.observer();
  if (observer.state().awaitsRecall) {
    if (note) {
      log::info("the state file is new, so the agent restores what it can from the field Extra");
      firstDecidedSample_ = observer.restoreState({.version = AgentState::kVersion,
                                                   .bootId = note->cured.bootId,
                                                   .cursor = note->cured.cursor,
                                                   .knownGpus = note->knownGpus});
    }
    const GpuNode gpuNode = manager_.record().gpuNode.value_or(GpuNode());
    observer.file().state.awaitsRecall = false;
    observer.file().state.ordersInDoubt = ordersInDoubt(gpuNode);
    observer.save();
    take(gpuNode);
  }
  return observer.samplesTaken() >= firstDecidedSample_;
}

// The change is announced later, because the manager is in the middle of a turn.
void SlurmAgent::take(const GpuNode& gpuNode) {
  host_.take(gpuNode);
  taking_ = loop_.after(0ms, [this] { host_.observer().changed(); });
}

void SlurmAgent::onChange() {
  const Observer& observer = host_.observer();
  if (!urgent_ && !observer.state().awaitsRecall)
    host_.take(manager_.record().gpuNode.value_or(GpuNode()));
  // Without Slurm's cgroups, a test's own processes could not be told from a stray one.
  if (std::exchange(sampleJudged_, observer.samplesTaken()) != observer.samplesTaken()) {
    const bool isTesting = std::ranges::any_of(
        manager_.record().runs, [](const slurm::TestRun& run) { return !run.exitCode; });
    unclaimed_ =
        isTesting ? std::vector<std::string>() : decide::unclaimedUse(observer.sample(), {});
  }
  NodeReportStatus urgent = urgentPartOf(host_.status());
  urgent.users.clear();
  if (std::exchange(urgent_, urgent) != urgent) manager_.wake();
  host_.keepEvidence();
  manager_.visit([&](const decide::Snapshot& snapshot) {
    slurm::Findings findings = slurm::findingsOf(snapshot, loop_.now());
    findings.usage = usageOf(observer.sample());
    publish_(std::move(findings));
  });
}

}  // namespace farrier::agent
