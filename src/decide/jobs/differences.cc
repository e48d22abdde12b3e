#include "decide/jobs/differences.h"

#include <functional>

#include "base/text.h"
#include "decide/outliers.h"

namespace farrier::decide {
namespace {

constexpr std::size_t kMostDifferences = 64;
/// Of two readings that differ, either could be the odd one.
constexpr std::size_t kLeastToCompare = 3;
constexpr double kLowSpeedShare = 0.85;

using Figure = std::optional<double>;

constexpr std::array<std::pair<const char*, Figure WorkingGpu::*>, 4> kGpuReadings{{
    {"watts", &WorkingGpu::watts},
    {"cap", &WorkingGpu::capWatts},
    {"celsius", &WorkingGpu::celsius},
    {"megahertz", &WorkingGpu::megahertz},
}};

/// The median of each reading, among the ranks with one model of GPU.
class Usual {
 public:
  explicit Usual(const std::vector<RankReadings>& ranks) {
    std::map<std::pair<std::string, std::string>, std::vector<double>> values;
    std::set<std::string_view> nodes;
    for (const RankReadings& rank : ranks) {
      for (const WorkingGpu& gpu : rank.activity.gpus) {
        for (const auto& [name, member] : kGpuReadings) {
          if (const Figure value = gpu.*member) values[{rank.model, name}].push_back(*value);
        }
      }
      if (!nodes.insert(rank.node).second) continue;
      for (const auto& [port, rate] : rank.rates) values[{rank.model, port}].push_back(rate);
      for (const auto& [test, speed] : rank.testSpeeds) values[{rank.model, test}].push_back(speed);
    }
    for (auto& [of, all] : values) medians_[of] = medianOf(std::move(all), kLeastToCompare);
  }

  /// Returns 0 if too few ranks have the reading.
  [[nodiscard]] double of(const RankReadings& rank, const std::string& reading) const {
    const auto found = medians_.find({rank.model, reading});
    return found == medians_.end() ? 0 : found->second.value_or(0);
  }

 private:
  std::map<std::pair<std::string, std::string>, Figure> medians_;
};

using Add = std::function<void(const char* measure, bool pointsAtHardware, std::string evidence)>;

void compareGpu(const RankReadings& rank, const WorkingGpu& gpu, const Usual& usual,
                const Add& add) {
  const auto evidence = [&](const char* verb, Figure own, const char* unit, const char* reading) {
    return fmt::format("GPU {} {} {:.0f} {}, and the others {:.0f} {}", gpu.address, verb,
                       own.value_or(0), unit, usual.of(rank, reading), unit);
  };
  const auto isBelow = [&](Figure own, const char* reading, double share) {
    return own && *own < usual.of(rank, reading) * share;
  };
  for (const std::string& cause : gpu.throttledBy) {
    if (cause != "power")
      add("Throttling", true, fmt::format("GPU {} is throttled ({})", gpu.address, cause));
  }
  // A rank with more work than the others reaches its power limit first, and slows down by design.
  if (isBelow(gpu.megahertz, "megahertz", kLowClockShare)) {
    const bool isAtLimit = gpu.throttledBy == std::vector<std::string>{"power"} ||
                           isBelow(gpu.capWatts, "cap", kLowSpeedShare);
    add("Clock", !isAtLimit, evidence("has a clock of", gpu.megahertz, "MHz", "megahertz"));
  }
  if (const double others = usual.of(rank, "celsius");
      others > 0 && gpu.celsius >= others + kHotterByCelsius)
    add("Heat", false, evidence("has reached", gpu.celsius, "C", "celsius"));
  if (isBelow(gpu.watts, "watts", kLowDrawShare))
    add("Draw", false, evidence("draws", gpu.watts, "W", "watts"));
  if (isBelow(gpu.capWatts, "cap", kLowSpeedShare))
    add("PowerLimit", false, evidence("has a power limit of", gpu.capWatts, "W", "cap"));
}

void compareNode(const RankReadings& rank, const Usual& usual, const Add& add) {
  for (const auto& [port, rate] : rank.rates) {
    if (const double others = usual.of(rank, port); rate < others * kLowSpeedShare)
      add("LinkRate", true,
          fmt::format("port {} has a rate of {:.0f} Gb/s, and the others {:.0f} Gb/s", port, rate,
                      others));
  }
  for (const auto& [test, speed] : rank.testSpeeds) {
    if (const double others = usual.of(rank, test); speed < others * kLowSpeedShare)
      add("TestSpeed", true,
          fmt::format("its last test measured {:.4g} for {}, and the others' {:.4g}", speed, test,
                      others));
  }
}

}  // namespace

RankReadings readingsOf(const Rank& rank, const Snapshot& node, Time now) {
  RankReadings readings{rank.pod, rank.node};
  readings.isDown = node.node == nullptr || !node.node->isReady();
  if (node.gpuNode != nullptr) readings.testSpeeds = node.gpuNode->status.testSpeeds;
  if (node.report == nullptr) return readings;
  const NodeReportStatus& report = node.report->status;
  if (!report.gpus.empty()) readings.model = report.gpus.front().deviceId;
  if (readings.isDown || now - report.updatedAt >= kSilentAfter) return readings;
  if (const RankActivity* activity = findBy(report.ranks, &RankActivity::podUid, rank.uid))
    readings.activity = *activity;
  for (const Nic& nic : report.nics) {
    if (nic.gigabits || !nic.up) readings.rates[nic.name] = nic.up ? nic.gigabits.value_or(0) : 0;
  }
  return readings;
}

bool canCompare(const std::vector<RankReadings>& ranks) {
  std::size_t gpus = 0;
  for (const RankReadings& rank : ranks) gpus += rank.activity.gpus.size();
  return gpus >= kLeastToCompare;
}

void addDifferences(const std::vector<RankReadings>& ranks, Time now,
                    std::vector<RankDifference>& known) {
  const Usual usual(ranks);
  const auto hasErrors = [](const RankReadings& rank) { return !rank.activity.errors.empty(); };
  const bool areErrorsRare = 2 * std::ranges::count_if(ranks, hasErrors) < std::ssize(ranks);
  for (const RankReadings& rank : ranks) {
    const Add add = [&](const char* measure, bool pointsAtHardware, const std::string& evidence) {
      const auto isSame = [&](const RankDifference& each) {
        return each.node == rank.node && each.measure == measure &&
               (each.pointsAtHardware || !pointsAtHardware);
      };
      // Half the room is kept for what points at the hardware.
      if (known.size() >= kMostDifferences / (pointsAtHardware ? 1 : 2) ||
          std::ranges::any_of(known, isSame))
        return;
      known.push_back(
          {now, rank.node, rank.pod, measure, shorten(printable(evidence), 200), pointsAtHardware});
    };
    for (const WorkingGpu& gpu : rank.activity.gpus) compareGpu(rank, gpu, usual, add);
    compareNode(rank, usual, add);
    // A few corrected errors are normal, and the sensor rules judge how many are too many.
    if (areErrorsRare && hasErrors(rank)) {
      const auto& [what, count] = *rank.activity.errors.begin();
      add("Errors", false,
          fmt::format("it has counted {:.0f} {}, and most ranks no error", count, what));
    }
  }
}

}  // namespace farrier::decide
