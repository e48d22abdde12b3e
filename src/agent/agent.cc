#include "agent/agent.h"

#include "base/version.h"

namespace farrier::agent {
namespace {

/// With no cause, which may quote a value that changes with each sample.
std::vector<std::string> failedReadings(const HostSample& sample) {
  constexpr std::size_t kMaxListed = 32;
  std::vector<std::string> failed;
  for (const SourceState& source : sample.sources) {
    for (const Unreadable& reading : source.unreadable) {
      if (reading.absent || failed.size() >= kMaxListed) continue;
      const bool namesGpu = source.gpu.empty() || reading.what.contains(source.gpu);
      failed.push_back(namesGpu ? reading.what
                                : fmt::format("{} for {}", reading.what, source.gpu));
    }
  }
  return failed;
}

}  // namespace

Agent::Agent(kube::Client& client, io::ProcessRunner runProcess, const Options& options,
             Watch watch)
    : complaints_(client.loop()),
      reporter_(client, complaints_, options.nodeName),
      observer_(client.loop(), std::move(watch), [this] { report(); }),
      orders_(client, complaints_, std::move(runProcess), observer_.file(), options.nodeName,
              options.rebootCommand, [this] { observer_.changed(); }),
      records_(
          client, complaints_, [this](const GpuNode*, const GpuNode* now) { takeRecord(now); },
          [] {}, kube::byName(options.nodeName)),
      pods_(client, complaints_, [](auto*, auto*) {}, [] {}, "spec.nodeName=" + options.nodeName) {}

void Agent::takeRecord(const GpuNode* stored) {
  const GpuNode record = stored == nullptr ? GpuNode() : *stored;
  overrides_ = record.status.faultOverrides;
  orders_.consider(record.spec.orders);
  host::dismiss(observer_.file().state, record.status.dismissed);
  observer_.changed();
}

void Agent::report() {
  const HostSample& sample = observer_.sample();
  reporter_.update({.bootId = observer_.state().bootId,
                    .agentVersion = kVersion,
                    .gpus = {sample.gpus.begin(), sample.gpus.end()},
                    .faults = observer_.faults(),
                    .blindSpots = observer_.blindSpots(),
                    .unreadable = failedReadings(sample),
                    .orders = orders_.results()});
}

ClusterView Agent::clusterView() const {
  ClusterView view{.overrides = overrides_};
  for (const auto& [key, pod] : pods_.all()) {
    view.pods[pod.manifestHash.empty() ? pod.meta.uid : pod.manifestHash] = pod.meta;
  }
  return view;
}

}  // namespace farrier::agent
