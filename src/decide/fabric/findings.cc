#include "decide/fabric/findings.h"

#include "base/text.h"

namespace farrier::decide {
namespace {

using Case = Isolation::Case;

/// This many nodes of one rack seldom have the same fault by chance.
constexpr std::int64_t kTooManyForChance = 3;

bool isRail(const std::string& path) {
  return path != kLocalPath && path != kWholePath;
}

/// A fault within the node may spoil every other path, and a rail spoils the sum across all GPUs.
std::vector<std::string> firstCauses(std::vector<std::string> paths) {
  if (contains(paths, kLocalPath)) return {std::string(kLocalPath)};
  if (paths.size() > 1) std::erase(paths, kWholePath);
  return paths;
}

bool hasGoodRail(const Case& own) {
  return std::ranges::any_of(own.paths, [](const auto& entry) {
    return isRail(entry.first) && entry.second.provenIn.has_value();
  });
}

class Judge {
 public:
  Judge(const Isolation& nodes, const FabricEvidence& evidence)
      : nodes_(nodes), evidence_(evidence) {
    for (const Case& each : nodes.cases()) {
      if (each.paths.empty()) continue;
      Domain& domain = domains_[each.side.domain];
      ++domain.tested;
      for (const std::string& path : firstCauses(each.suspectPaths)) ++domain.failing[path];
    }
  }

  [[nodiscard]] FabricFinding findingAbout(const Case& own) const {
    const auto paths = firstCauses(own.suspectPaths);
    auto ownPaths = paths;
    std::erase_if(ownPaths, [&](const std::string& path) {
      return !nodes_.isAtFault(own, path) || mayBeShared(own, path);
    });
    if (!ownPaths.empty()) return blame(own, ownPaths);
    const std::string& path = paths.front();
    if (mayBeShared(own, path)) return doubt(own, path);
    std::vector<std::string> partners;
    for (const Isolation::Miss& miss : own.paths.at(path).misses)
      partners.push_back(nodes_.cases()[miss.partner].side.name);
    return {Culprit::Unclear,
            {},
            fmt::format("{} with {}. No partner was known to be good, so the cause may be either "
                        "node, a switch or a setting",
                        own.paths.at(path).misses.back().failure, join(partners, " and "))};
  }

 private:
  struct Domain {
    std::int64_t tested = 0;
    std::map<std::string, std::int64_t> failing;
  };

  [[nodiscard]] bool mayBeShared(const Case& own, const std::string& path) const {
    if (path == kLocalPath) return false;
    const Domain& domain = domains_.at(own.side.domain);
    const std::int64_t failing = domain.failing.at(path);
    const bool isWholeRack = !own.side.domain.empty() && failing == domain.tested;
    return failing >= kTooManyForChance || (isWholeRack && nodes_.isAtFault(own, path));
  }

  [[nodiscard]] FabricFinding blame(const Case& own, const std::vector<std::string>& paths) const {
    const std::string& path = paths.front();
    std::vector<std::string> witnesses;
    for (const std::size_t witness : nodes_.witnessesAgainst(own, path))
      witnesses.push_back(nodes_.cases()[witness].side.name);
    std::string message = fmt::format(
        "{} with {}, which passed the same test with other nodes, so the fault is on this node",
        own.paths.at(path).misses.back().failure, join(witnesses, " and "));
    if (paths.size() > 1) message += fmt::format(". In all, {} rails failed", paths.size());
    return {isRail(path) && hasGoodRail(own) ? Culprit::Rail : Culprit::Node, {}, message};
  }

  // The message has no node's own figures, so that all these nodes get one finding.
  [[nodiscard]] FabricFinding doubt(const Case& own, const std::string& path) const {
    const std::string& name = own.side.domain;
    const Domain& domain = domains_.at(name);
    const std::int64_t failing = domain.failing.at(path);
    const auto what = fmt::format(
        "{} is slow or fails on {} of the {} that were tested{}", evidence_.describePath(path),
        failing, counted(domain.tested, "node"), name.empty() ? "" : " in " + name);
    const bool canPass = (isRail(path) && hasGoodRail(own)) ||
                         std::ranges::any_of(nodes_.cases(), [&](const Case& other) {
                           return other.isGoodOn(path);
                         });
    if (!canPass)
      return {Culprit::Unclear,
              {},
              what + ". It passed nowhere, so the cause may be a switch or a setting"};
    if (failing == domain.tested && failing >= kTooManyForChance)
      return {
          Culprit::Switch, {}, what + ", so the cause is a switch or something else they share"};
    const char* advice = name.empty() ? "Give the nodes a rack label" : "Test more of its nodes";
    if (failing < domain.tested && !name.empty()) advice = "Check whether they share a switch";
    return {Culprit::Unclear,
            {},
            fmt::format("{}. The cause may be a switch, so no node is blamed. {}", what, advice)};
  }

  const Isolation& nodes_;
  const FabricEvidence& evidence_;
  std::map<std::string, Domain> domains_;
};

FabricFinding whyNotTested(const Case& own, const std::map<std::string, std::string>& obstacles) {
  std::string why = "no free node of the same kind could be its partner";
  if (const auto busy = obstacles.find(own.side.name); busy != obstacles.end()) why = busy->second;
  if (!own.problem.empty()) why = "its test could not run " + own.problem;
  return {Culprit::NotTested, {}, why};
}

}  // namespace

std::vector<FabricFinding> findingsAboutNodes(const Isolation& nodes,
                                              const FabricEvidence& evidence,
                                              const std::map<std::string, std::string>& obstacles) {
  const Judge judge(nodes, evidence);
  std::vector<FabricFinding> findings;
  for (const Case& own : nodes.cases()) {
    if (own.hasPassed) continue;
    FabricFinding found =
        own.suspectPaths.empty() ? whyNotTested(own, obstacles) : judge.findingAbout(own);
    FabricFinding* same =
        found.blamesNode() ? nullptr : findBy(findings, &FabricFinding::message, found.message);
    (same == nullptr ? findings.emplace_back(std::move(found)) : *same)
        .nodes.push_back(own.side.name);
  }
  return findings;
}

std::vector<FabricFinding> findingsAboutGroup(const Isolation& racks, const std::string& failure) {
  std::vector<FabricFinding> findings;
  for (const Case& rack : racks.cases()) {
    const std::string path(kWholePath);
    if (rack.suspectPaths.empty() || !racks.isAtFault(rack, path)) continue;
    findings.push_back(
        {Culprit::Switch,
         {},
         fmt::format("between {0} and the others, {1}. Its nodes passed in pairs, so the cause is "
                     "the switches or the uplinks of {0}",
                     rack.side.name, rack.paths.at(path).misses.back().failure)});
  }
  if (!findings.empty()) return findings;
  return {{Culprit::Unclear,
           {},
           fmt::format("in the whole group, {}. Every node passed in a pair, so no node is blamed. "
                       "Look at the links between the switches",
                       failure)}};
}

}  // namespace farrier::decide
