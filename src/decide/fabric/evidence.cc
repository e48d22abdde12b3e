#include "decide/fabric/evidence.h"

#include "base/text.h"

namespace farrier::decide {
namespace {

/// A link that has lost half its lanes is well below this share of the usual speed. With a noise of
/// 5 %, a good one is more than four standard deviations above it.
constexpr double kSlowPair = 0.75;
/// Many nodes share the links between switches, so a group may be slower than a pair by design.
constexpr double kSlowGroup = 0.5;

/// The path that a key of a trial stands for; empty if it is the other node's own.
std::string pathFor(const std::string& key, std::size_t member) {
  if (!key.starts_with(fmt::format("{}/", kLocalPath))) return key;
  return key == fmt::format("{}/{}", kLocalPath, member) ? std::string(kLocalPath) : "";
}

}  // namespace

FabricEvidence::FabricEvidence(const FabricTestSpec& spec, const FabricTestStatus& status)
    : spec_(spec), status_(status) {
  for (const FabricMember& each : status.members) members_[each.name] = &each;
  if (!spec.isCollective()) return;
  // Each node counts once, so that the many trials of slow nodes cannot lower the usual speed.
  std::map<std::pair<std::string, std::string>, double> fastest;
  for (const Trial& trial : status.trials) {
    for (std::size_t end = 0; trial.scope == TrialScope::Pair && end < trial.nodes.size(); ++end) {
      for (const auto& [key, speed] : trial.speeds) {
        const std::string path = pathFor(key, end);
        if (path.empty()) continue;
        double& best = fastest[{trial.nodes[end], path}];
        best = std::max(best, speed);
      }
    }
  }
  std::map<std::string, std::vector<double>> byKind;
  for (const auto& [of, speed] : fastest) byKind[kindOf(of.first, of.second)].push_back(speed);
  // Unlike the median, the upper quartile is still right when a switch slows half the nodes.
  for (auto& [kind, speeds] : byKind) {
    std::ranges::sort(speeds);
    usualSpeeds_[kind] = speeds[speeds.size() * 3 / 4];
  }
}

const FabricMember& FabricEvidence::member(const std::string& name) const {
  static const FabricMember kUnknown;
  const auto found = members_.find(name);
  return found == members_.end() ? kUnknown : *found->second;
}

// All rails are of one kind, so a rail that is slow on every node shows beside the other rails.
std::string FabricEvidence::kindOf(const std::string& node, std::string_view path) const {
  const FabricMember& own = member(node);
  return fmt::format("{}/{}/{}", own.gpus, own.clique.empty(),
                     path.starts_with(kRailPath) ? kRailPath : path);
}

double FabricEvidence::usualSpeed(const std::string& node, std::string_view path) const {
  const auto found = usualSpeeds_.find(kindOf(node, path));
  return found == usualSpeeds_.end() ? 0 : found->second;
}

std::string FabricEvidence::describePath(const std::string& path) const {
  if (!spec_.isCollective()) return "rail " + path;
  if (path.starts_with(kLocalPath)) return "the sum within the node";
  return path == kWholePath ? "the sum across all GPUs" : path;
}

std::vector<PathOutcome> FabricEvidence::pathsOf(const Trial& trial, std::size_t member) const {
  std::vector<PathOutcome> paths;
  for (const std::string& key : trial.failed) {
    const std::string path = pathFor(key, member);
    if (path.empty() || trial.speeds.contains(key)) continue;
    paths.push_back({path, {}, fmt::format("{} failed ({})", describePath(path), trial.failure)});
  }
  for (const auto& [key, speed] : trial.speeds) {
    const std::string path = pathFor(key, member);
    if (path.empty()) continue;
    std::string& failure = paths.emplace_back(path, speed).failure;
    const double usual = usualSpeed(trial.nodes[member], path);
    if (contains(trial.failed, key)) {
      failure = fmt::format("{} reached only {:.0f} Gb/s", describePath(path), speed);
    } else if (speed < usual * kSlowPair) {
      failure = fmt::format("{} reached only {:.4g} of the usual {:.4g} GB/s", describePath(path),
                            speed, usual);
    } else if (const double least = spec_.minBandwidth.value_or(0);
               path == kWholePath && speed < least) {
      failure = fmt::format("{} reached only {:.4g} of the required {:.4g} GB/s",
                            describePath(path), speed, least);
    }
  }
  return paths;
}

std::vector<SideOutcome> FabricEvidence::ofNodes() const {
  std::vector<SideOutcome> outcomes;
  for (std::size_t index = 0; index < status_.trials.size(); ++index) {
    const Trial& trial = status_.trials[index];
    if (trial.scope != TrialScope::Pair || !trial.endedAt || trial.nodes.size() != 2) continue;
    for (const std::size_t end : {0U, 1U}) {
      outcomes.push_back({trial.nodes[end], trial.nodes[1 - end], trial.round, index,
                          pathsOf(trial, end), trial.problem});
    }
  }
  return outcomes;
}

std::vector<SideOutcome> FabricEvidence::ofRacks(const std::vector<std::string>& nodes) const {
  std::vector<SideOutcome> outcomes;
  for (std::size_t index = 0; index < status_.trials.size(); ++index) {
    const Trial& trial = status_.trials[index];
    if (trial.scope != TrialScope::Racks || !trial.endedAt || trial.nodes.empty() ||
        !contains(nodes, trial.nodes.front()))
      continue;
    std::vector<PathOutcome> paths;
    if (trial.problem.empty())
      paths.push_back({std::string(kWholePath), {}, failureOfGroup(trial)});
    const std::string one = member(trial.nodes.front()).domain();
    const std::string other = member(trial.nodes.back()).domain();
    outcomes.push_back({one, other, trial.round, index, paths, trial.problem});
    outcomes.push_back({other, one, trial.round, index, paths, trial.problem});
  }
  return outcomes;
}

// Only a rail's speed is judged, because the same ports limit it in a pair and in a group. Between
// cliques, it takes another route than any pair has measured.
std::string FabricEvidence::failureOfGroup(const Trial& trial) const {
  if (!trial.failed.empty())
    return fmt::format("{} failed ({})", describePath(trial.failed.front()), trial.failure);
  const auto cliqueOf = [this](const std::string& node) { return member(node).clique; };
  if (trial.nodes.empty() || std::ranges::adjacent_find(trial.nodes, std::ranges::not_equal_to(),
                                                        cliqueOf) != trial.nodes.end())
    return {};
  for (const auto& [path, speed] : trial.speeds) {
    const double usual = usualSpeed(trial.nodes.front(), path);
    if (path.starts_with(kRailPath) && speed < usual * kSlowGroup)
      return fmt::format("{} reached only {:.4g} GB/s, and {:.4g} in pairs", path, speed, usual);
  }
  return {};
}

}  // namespace farrier::decide
