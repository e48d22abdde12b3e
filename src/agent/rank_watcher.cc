#include "agent/rank_watcher.h"

#include <cmath>

#include "base/text.h"
#include "decide/outliers.h"

namespace farrier::agent {
namespace {

constexpr std::size_t kSamplesKept = 30;
constexpr std::int64_t kLeastSamples = 6;
constexpr std::size_t kMostRanks = 64;
/// Logs and metrics stay below this, and a checkpoint or a data loader is far above it.
constexpr double kMostQuietBytesPerSecond = 4e6;

enum class Doing : std::uint8_t { Unknown, Idle, Waiting, Light, Working };

bool isSlowedByFault(const GpuUsage& usage) {
  return std::ranges::any_of(usage.throttledBy, [](const auto& cause) { return cause != "power"; });
}

// A kernel that waits for another rank keeps the GPU busy, but computes nothing and hardly touches
// its memory. A GPU that is throttled hard draws as little.
Doing whatItDoes(const GpuState& gpu, const GpuUsage& usage) {
  constexpr double kMostIdlePercent = 5;
  constexpr double kMostWaitingMemoryPercent = 2;
  constexpr double kMostWaitingShare = 0.4;
  if (!usage.busyPercent) return Doing::Unknown;
  if (usage.busyPercent <= kMostIdlePercent) return Doing::Idle;
  if (usage.busyPercent < decide::kBusyPercent) return Doing::Light;
  const Reading rated = gpu.power.defaultWatts ? gpu.power.defaultWatts : gpu.power.capWatts;
  const bool drawsLittle = rated && usage.watts && *usage.watts < *rated * kMostWaitingShare;
  const bool movesData = gpu.memoryBusyPercent > kMostWaitingMemoryPercent;
  return drawsLittle && !movesData && !isSlowedByFault(usage) ? Doing::Waiting : Doing::Working;
}

// A pod that has every GPU has them even while it has no process, or its processes cannot be seen.
std::vector<std::string> addressesFor(const Pod& pod, const Usage& usage) {
  std::vector<std::string> addresses;
  if (const PodUsage* seen = findBy(usage.pods, &PodUsage::uid, pod.hostUid())) return seen->gpus;
  if (pod.load.gpuUnits < static_cast<double>(usage.gpus.size())) return addresses;
  for (const GpuUsage& gpu : usage.gpus) addresses.push_back(gpu.address);
  return addresses;
}

WorkingGpu usualOf(const std::deque<WorkingGpu>& samples) {
  WorkingGpu usual{samples.back().address};
  for (const auto reading :
       {&WorkingGpu::watts, &WorkingGpu::capWatts, &WorkingGpu::celsius, &WorkingGpu::megahertz}) {
    std::vector<double> values;
    for (const WorkingGpu& sample : samples) {
      if (const auto value = sample.*reading) values.push_back(std::round(*value));
    }
    usual.*reading = decide::medianOf(std::move(values), 1);
  }
  std::map<std::string, std::size_t> causes;
  for (const WorkingGpu& sample : samples) {
    for (const std::string& cause : sample.throttledBy) ++causes[cause];
  }
  for (const auto& [cause, count] : causes) {
    if (2 * count > samples.size()) usual.throttledBy.push_back(cause);
  }
  return usual;
}

void addRises(const std::string& device, const Readings& counters, Readings& first,
              Readings& rises) {
  constexpr std::size_t kMostListed = 16;
  for (const auto& [name, count] : counters) {
    const double rise =
        count - first.try_emplace(fmt::format("{} {}", device, name), count).first->second;
    if (rise > 0 && rises.size() < kMostListed)
      rises[fmt::format("{} on {}", name.substr(0, name.find('/')), device)] += rise;
  }
}

}  // namespace

RankActivity RankWatcher::follow(const Pod& pod, const HostSample& sample, const Usage& usage,
                                 bool hasTraffic, History& history) {
  RankActivity rank{pod.meta.uid};
  bool isQuiet = !hasTraffic && !pod.serves;
  for (const std::string& address : addressesFor(pod, usage)) {
    const GpuState* gpu = sample.gpu(address);
    const GpuUsage* read = findBy(usage.gpus, &GpuUsage::address, address);
    if (gpu == nullptr || read == nullptr) continue;
    const Doing doing = whatItDoes(*gpu, *read);
    isQuiet = isQuiet && (doing == Doing::Idle || doing == Doing::Waiting);
    if (doing == Doing::Idle) rank.idleGpus.push_back(address);
    if (doing == Doing::Waiting) ++rank.waitingGpus;
    auto& samples = history.working[address];
    if (doing == Doing::Working)
      samples.push_back({address, read->watts, read->capWatts, read->celsius, read->megahertz,
                         read->throttledBy});
    if (samples.size() > kSamplesKept) samples.pop_front();
    if (std::ssize(samples) >= kLeastSamples) rank.gpus.push_back(usualOf(samples));
    addRises(address, gpu->errors, history.firstErrors, rank.errors);
  }
  for (const NicPort& port : sample.nics)
    addRises(port.name, port.errors, history.firstErrors, rank.errors);

  if (history.quietSamples == 0) history.quietSince = sample.time;
  history.quietSamples = isQuiet ? history.quietSamples + 1 : 0;
  if (history.quietSamples >= kLeastSamples) {
    rank.quietSince = history.quietSince;
  } else {
    rank.waitingGpus = 0;
    rank.idleGpus.clear();
  }
  return rank;
}

void RankWatcher::observe(const HostSample& sample, const Usage& usage,
                          const std::map<std::string, Pod>& pods) {
  const std::chrono::duration<double> elapsed = sample.time - std::exchange(lastTime_, sample.time);
  const Reading before = std::exchange(lastTrafficBytes_, sample.trafficBytes);
  const double moved = before && sample.trafficBytes ? *sample.trafficBytes - *before : -1;
  // Traffic that cannot be measured may be there.
  const bool hasTraffic = moved < 0 || moved > kMostQuietBytesPerSecond * elapsed.count();

  ranks_.clear();
  auto earlier = std::exchange(histories_, {});
  for (const auto& [key, pod] : pods) {
    if (!pod.inGang || pod.labelledFarrier || pod.phase != PodPhase::Running ||
        histories_.size() == kMostRanks)
      continue;
    History& history = histories_[pod.meta.uid] = std::move(earlier[pod.meta.uid]);
    RankActivity rank = follow(pod, sample, usage, hasTraffic, history);
    if (rank != RankActivity{pod.meta.uid}) ranks_.push_back(std::move(rank));
  }
}

}  // namespace farrier::agent
