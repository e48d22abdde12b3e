#include "decide/fabric/rounds.h"

#include "base/text.h"
#include "decide/fabric/findings.h"
#include "decide/reasons/reasons.h"

namespace farrier::decide {
namespace {

/// The status of a test with more could be too large to store.
constexpr std::size_t kMostTrials = 1200;
/// The nodes of intake and of idle checks all join in this time, and so share the first round.
constexpr Duration kTimeToJoin = 5s;
/// No event tells when a pending job has gone.
constexpr Duration kLookAtBusyNodes = 10s;

std::vector<FabricMember> membersOf(const FabricTestSpec& spec, const FabricInputs& inputs) {
  std::vector<FabricMember> members;
  std::map<std::string, int> inClique;
  for (const std::string& node : spec.everyNode())
    ++inClique[members.emplace_back(inputs.memberOf(node)).clique];
  for (FabricMember& member : members) {
    if (inClique[member.clique] == 1 || !spec.isCollective()) member.clique.clear();
    if (!spec.isCollective()) member.gpus.clear();
  }
  return members;
}

/// Plans what follows a round, or gives the verdict.
class Planner {
 public:
  Planner(const FabricTestSpec& spec, FabricDecision& decision, const FabricInputs& inputs,
          Time now)
      : spec_(spec),
        decision_(decision),
        status_(decision.status),
        before_(decision.status),
        evidence_(spec, before_),
        now_(now) {
    for (const FabricMember& member : before_.members) {
      if (auto obstacle = inputs.obstacleOn(member.name); !obstacle.empty())
        obstacles_[member.name] = std::move(obstacle);
    }
  }

  void goOn() {
    std::vector<Side> sides;
    sides.reserve(before_.members.size());
    for (const FabricMember& member : before_.members) {
      sides.push_back({member.name, member.gpus + member.clique, member.domain(),
                       contains(spec_.provenNodes, member.name),
                       !obstacles_.contains(member.name)});
    }
    const Isolation nodes(std::move(sides), evidence_.ofNodes(),
                          {spec_.rails, spec_.isCollective(), std::string(kLocalPath)});
    const bool isAtPairs =
        before_.trials.empty() || before_.trials.back().scope == TrialScope::Pair;
    if (isAtPairs && before_.trials.size() < kMostTrials && pairNodes(nodes)) return;

    std::vector<FabricFinding> findings = findingsAboutNodes(nodes, evidence_, obstacles_);
    std::map<std::string, std::vector<std::string>> groups;
    for (const Isolation::Case& each : nodes.cases()) {
      if (each.hasPassed && each.side.isFree && spec_.isCollective())
        groups[evidence_.member(each.side.name).gpus].push_back(each.side.name);
    }
    for (const auto& [gpus, group] : groups) tryGroup(gpus, group);
    if (status_.trials.size() > before_.trials.size()) return;
    for (const Trial& trial : before_.trials) {
      if (trial.scope == TrialScope::Group) examineGroup(trial, findings);
    }
    if (status_.trials.size() == before_.trials.size()) finish(nodes, std::move(findings));
  }

 private:
  void begin(TrialScope scope, std::vector<std::string> nodes) {
    status_.trials.push_back({before_.rounds() + 1, scope, std::move(nodes), now_});
  }

  /// Returns false if no more pairs will come.
  bool pairNodes(const Isolation& nodes) {
    const auto most = static_cast<std::size_t>(std::max<std::int64_t>(spec_.maxPairs, 1));
    const auto pairs = nodes.nextPairs(most);
    const Time since = before_.trials.empty() ? before_.startedAt.value_or(now_)
                                              : before_.trials.back().endedAt.value_or(now_);
    const Duration patience = std::chrono::seconds(spec_.waitSeconds);
    const bool isGathering = before_.trials.empty() && spec_.purpose;
    const Time until = since + (pairs.empty() ? patience : std::min(patience, kTimeToJoin));
    const bool mayWait = pairs.empty() ? !nodes.nextPairs(1, true).empty() : isGathering;
    if (mayWait && !obstacles_.empty() && now_ < until) {
      const auto& [node, why] = *obstacles_.begin();
      status_.reason = because<"WaitingForFreeNodes">(counted(std::ssize(obstacles_), "node"),
                                                      describeTime(until), node, why);
      decision_.wakeAt = std::min(until, now_ + kLookAtBusyNodes);
      return true;
    }
    for (const auto& [partner, own] : pairs) begin(TrialScope::Pair, {partner, own});
    return !pairs.empty();
  }

  [[nodiscard]] std::vector<const Trial*> groupTrialsOf(const std::string& gpus) const {
    std::vector<const Trial*> trials;
    for (const Trial& trial : before_.trials) {
      if (trial.scope == TrialScope::Group && !trial.nodes.empty() &&
          evidence_.member(trial.nodes.front()).gpus == gpus)
        trials.push_back(&trial);
    }
    return trials;
  }

  void tryGroup(const std::string& gpus, const std::vector<std::string>& group) {
    const auto earlier = groupTrialsOf(gpus);
    const bool isDue = earlier.empty() || (earlier.size() == 1 && !earlier.back()->problem.empty());
    if (group.size() > 2 && isDue) begin(TrialScope::Group, group);
  }

  void examineGroup(const Trial& group, std::vector<FabricFinding>& findings) {
    if (group.nodes.empty() ||
        groupTrialsOf(evidence_.member(group.nodes.front()).gpus).back() != &group)
      return;
    if (!group.problem.empty())
      return findings.push_back(
          {Culprit::NotTested, {}, "the test of the whole group could not run " + group.problem});
    const std::string failure = evidence_.failureOfGroup(group);
    if (failure.empty()) return;

    std::map<std::string, std::vector<std::string>> freeNodes;
    for (const std::string& node : group.nodes) {
      auto& inRack = freeNodes[evidence_.member(node).domain()];
      if (!obstacles_.contains(node)) inRack.push_back(node);
    }
    freeNodes.erase("");
    std::vector<Side> sides;
    sides.reserve(freeNodes.size());
    for (const auto& [rack, nodes] : freeNodes)
      sides.push_back({.name = rack, .isFree = !nodes.empty()});
    const Isolation racks(std::move(sides), evidence_.ofRacks(group.nodes), {});
    // Two racks together are the group that has already failed.
    const bool canTell = freeNodes.size() > 2 && before_.trials.size() < kMostTrials;
    for (const auto& [partner, own] : racks.nextPairs(canTell ? freeNodes.size() : 0)) {
      auto nodes = freeNodes.at(partner);
      std::ranges::copy(freeNodes.at(own), std::back_inserter(nodes));
      begin(TrialScope::Racks, std::move(nodes));
    }
    std::ranges::move(findingsAboutGroup(racks, failure), std::back_inserter(findings));
  }

  [[nodiscard]] Reason reasonOfPass() const {
    Reason reason = because<"FabricTestPassed">(counted(std::ssize(status_.passed), "node"),
                                                counted(status_.rounds(), "round"));
    if (spec_.isCollective() && !spec_.minBandwidth)
      appendNote(reason, status_.members.size() > 2 ? because<"SpeedsOnlyCompared">()
                                                    : because<"OnlyRailsCompared">());
    return reason;
  }

  void finish(const Isolation& nodes, std::vector<FabricFinding> findings) {
    std::ranges::sort(findings, {}, [](const FabricFinding& each) {
      return std::tuple(each.culprit == Culprit::NotTested, each.culprit == Culprit::Unclear,
                        each.nodes, each.message);
    });
    for (const Isolation::Case& each : nodes.cases()) {
      if (each.hasPassed && !each.side.isProven) status_.passed.push_back(each.side.name);
    }
    std::ranges::sort(status_.passed);
    status_.phase = TestPhase::Finished;
    status_.finishedAt = now_;
    status_.findings = std::move(findings);
    if (status_.findings.empty()) {
      status_.verdict = Verdict::Passed;
      status_.reason = reasonOfPass();
      return;
    }
    const FabricFinding& first = status_.findings.front();
    const auto text =
        first.nodes.empty() ? first.message : someOf(first.nodes) + ": " + first.message;
    const bool failed = first.culprit != Culprit::NotTested;
    status_.verdict = failed ? Verdict::Failed : Verdict::Inconclusive;
    status_.reason = failed ? because<"FabricTestFailed">(nameOf(first.culprit), text)
                            : because<"FabricTestIncomplete">(text);
    if (status_.findings.size() > 1)
      appendNote(status_.reason, because<"MoreFindings">(status_.findings.size()));
  }

  const FabricTestSpec& spec_;
  FabricDecision& decision_;
  FabricTestStatus& status_;
  const FabricTestStatus before_;
  FabricEvidence evidence_;
  Time now_;
  std::map<std::string, std::string> obstacles_;
};

void describeRound(const FabricTestSpec& spec, FabricDecision& decision) {
  FabricTestStatus& status = decision.status;
  const Trial& last = status.trials.back();
  const auto trials = std::ranges::count(status.trials, last.round, &Trial::round);
  std::string what = "the whole group";
  if (last.scope != TrialScope::Group)
    what = counted(trials, "pair") + (last.scope == TrialScope::Pair ? " of nodes" : " of racks");
  status.phase = TestPhase::Running;
  status.reason = because<"FabricRound">(last.round, what);
  decision.wakeAt = last.startedAt + std::chrono::seconds(spec.roundSeconds);
}

}  // namespace

FabricDecision decideFabricTest(const FabricTest& test, const FabricInputs& inputs, Time now) {
  FabricDecision decision{test.status};
  FabricTestStatus& status = decision.status;
  if (status.verdict || !test.unknown.empty()) return decision;
  if (!status.startedAt) {
    status.startedAt = now;
    status.members = membersOf(test.spec, inputs);
  }
  for (std::int64_t index = 0; Trial & trial : status.trials) {
    if (!trial.endedAt) trial = followTrial(test, index, inputs, now, decision.missing);
    ++index;
  }
  const auto isRunning = [&] {
    return std::ranges::any_of(status.trials, [](const Trial& trial) { return !trial.endedAt; });
  };
  if (!isRunning()) Planner(test.spec, decision, inputs, now).goOn();
  if (isRunning()) describeRound(test.spec, decision);
  return decision;
}

// A node that intake has quarantined may wait for weeks, and its test is the evidence.
std::optional<Time> expiryOf(const FabricTest& test) {
  if (!test.spec.purpose || !test.status.finishedAt) return std::nullopt;
  return *test.status.finishedAt +
         std::chrono::days(test.status.verdict == Verdict::Failed ? 30 : 1);
}

}  // namespace farrier::decide
