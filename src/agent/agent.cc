#include "agent/agent.h"

#include "agent/order_facts.h"
#include "agent/usage.h"
#include "base/text.h"
#include "decide/faults/node_report.h"

namespace farrier::agent {

Agent::Agent(kube::Client& client, const io::ProcessRunner& runProcess, const Options& options,
             Watch watch)
    : loop_(client.loop()),
      complaints_(loop_),
      reporter_(client, complaints_, options.nodeName, usage_),
      host_(loop_, complaints_, runProcess, options, std::move(watch),
            orderFactsFrom(client, options.nodeName), [this] { report(); }),
      nodes_(
          client, complaints_, [this](const Node*, const Node* now) { takeNode(now); },
          [this] { recoverState(); }, kube::byName(options.nodeName)),
      gpuNodes_(
          client, complaints_, [this](const GpuNode*, const GpuNode* now) { takeGpuNode(now); },
          [this] { onGpuNodeListed(); }, kube::byName(options.nodeName)),
      pods_(client, complaints_, [](auto*, auto*) {}, [] {}, "spec.nodeName=" + options.nodeName) {
  if (observer_.state().awaitsRecall)
    lastReport_.emplace(client, complaints_, options.nodeName, [this] { recoverState(); });
}

// The agent sends no report, runs no order and sets no cap until it has recovered its state. A
// report would overwrite the copy of the state in the NodeReport.
void Agent::recoverState() {
  if (!observer_.state().awaitsRecall || !lastReport_ || !nodes_.synced() || !gpuNodes_.synced())
    return;
  const auto& last = lastReport_->found();
  if (!last) return;
  const GpuNode* stored = gpuNodes_.all().empty() ? nullptr : &gpuNodes_.all().begin()->second;
  const GpuNode gpuNode = stored == nullptr ? GpuNode() : *stored;
  const std::string machine = observer_.state().machine;
  if (auto earlier =
          last->root().exists() ? stateIn(last->root(), gpuNode, machine) : std::nullopt) {
    log::info("the state file is new, so the agent restores its state from its last NodeReport");
    firstReportedSample_ = observer_.restoreState(std::move(*earlier));
  }
  AgentState& state = observer_.file().state;
  state.machine = machine;
  state.awaitsRecall = false;
  state.ordersInDoubt = ordersInDoubt(gpuNode);
  observer_.save();
  takeGpuNode(stored);
}

// A new list may follow a restore of etcd, which has put back an old report.
void Agent::onGpuNodeListed() {
  recoverState();
  if (gpuNodes_.all().empty()) takeGpuNode(nullptr);
  reporter_.sendAgain();
}

void Agent::takeGpuNode(const GpuNode* stored) {
  if (observer_.state().awaitsRecall) return;
  const GpuNode gpuNode = stored == nullptr ? GpuNode() : *stored;
  host_.take(gpuNode);
  if (!gpuNode.unknown.empty()) return;
  power_.take(gpuNode.spec.power);
  observer_.changed();
}

// NVML holds the driver open, and the GPU Operator gives up on a driver that it cannot unload.
void Agent::takeNode(const Node* node) {
  if (node != nullptr) observer_.file().state.machine = node->systemUuid;
  const bool keepOff = node != nullptr && node->hasGpuClientsPaused();
  if (std::exchange(keepsOffDrivers_, keepOff) == keepOff) return;
  log::info(keepOff ? "closing the GPU driver, so that the GPU Operator can reload it"
                    : "the GPU Operator has finished with the driver, so the agent uses it again");
  observer_.host().keepOffDrivers(keepOff);
  observer_.sampleNow();
}

// Only a new sample is compared with the pods, because an old sample shows the processes of pods
// that have since ended.
void Agent::report() {
  if (observer_.state().awaitsRecall || observer_.samplesTaken() < firstReportedSample_) return;
  if (std::exchange(sampleJudged_, observer_.samplesTaken()) != observer_.samplesTaken()) {
    unclaimed_ = decide::unclaimedUse(observer_.sample(), pods_.all());
    energy_.add(observer_.sample(), pods_.all(), loop_.monotonic());
    energy_.addToDailyTotals(observer_.file().state.wattHoursByDay, loop_.now());
    usage_ = usageOf(observer_.sample());
    usage_.wattHoursByDay = observer_.state().wattHoursByDay;
    ranks_.observe(observer_.sample(), usage_, pods_.all());
  }
  power_.update();
  host_.keepEvidence();
  reporter_.update(currentStatus(), memoryOf(observer_.state()));
}

NodeReportStatus Agent::currentStatus() const {
  NodeReportStatus status = host_.status();
  status.unclaimedUse = unclaimed_;
  status.power = power_.report();
  status.ranks = ranks_.ranks();
  if (loop_.skew() != 0s) status.clockSkewSeconds = loop_.skew() / 1s;
  return status;
}

ClusterView Agent::clusterView() const {
  ClusterView view{.overrides = host_.overrides(),
                   .power = power_.report(),
                   .joulesByNamespace = energy_.joules()};
  for (const auto& [key, pod] : pods_.all()) {
    view.pods[pod.hostUid()] = pod.meta;
  }
  return view;
}

}  // namespace farrier::agent
