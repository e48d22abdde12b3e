#include "agent/host_agent.h"

#include "base/version.h"
#include "decide/faults/node_report.h"

namespace farrier::agent {

HostAgent::HostAgent(io::Loop& loop, log::Complaints& complaints,
                     const io::ProcessRunner& runProcess, const Options& options, Watch watch,
                     ReadOrderFacts readFacts, io::Task onChange)
    : canReset_(!options.resetCommand.empty()),
      observer_(loop, std::move(watch), std::move(onChange)),
      checks_(loop, runProcess, observer_, options, [this] { observer_.changed(); }),
      evidence_(loop, runProcess, observer_, options.evidenceRoot, options.evidenceCommand),
      orders_(loop, complaints, runProcess, std::move(readFacts), observer_, evidence_, options,
              [this] { return status(); }) {}

void HostAgent::take(const GpuNode& gpuNode) {
  orders_.consider(gpuNode);
  if (!gpuNode.unknown.empty()) return;
  overrides_ = gpuNode.status.faultOverrides;
  host::excuse(observer_.file().state, gpuNode.status.excused);
  host::dismiss(observer_.file().state, gpuNode.status.dismissed, gpuNode.status.dismissedAt);
}

NodeReportStatus HostAgent::status() const {
  NodeReportStatus status{.bootId = observer_.state().bootId,
                          .agentVersion = kVersion,
                          .faults = observer_.faults(),
                          .blindSpots = observer_.blindSpots(),
                          .orders = orders_.results(),
                          .canReset = canReset_,
                          .rebootProblem = checks_.rebootProblem(),
                          .resetProblem = checks_.resetProblem(),
                          .evidence = evidence_.files()};
  decide::addSample(status, observer_.sample(), observer_.sources(), overrides_);
  return status;
}

}  // namespace farrier::agent
