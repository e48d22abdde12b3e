// The nodes that wait at this step go into one FabricTest together, with a few that have passed as
// partners. Nodes that arrive meanwhile wait for the next one.

#include "base/text.h"
#include "decide/fabric/evidence.h"
#include "decide/fabric/membership.h"
#include "decide/intake/machine.h"
#include "decide/reasons/reasons.h"

namespace farrier::decide {
namespace {

/// This many nodes that have passed stay in intake, as partners for the others.
constexpr std::int64_t kGoodPartnersNeeded = 2;
constexpr std::size_t kMostPartners = 4;
constexpr std::size_t kMostPairings = 8;
constexpr std::int64_t kMostInconclusive = 3;
/// A collective judges a pair by the other pairs, so it waits for this many nodes if more will
/// come.
constexpr std::size_t kEnoughToCompare = 8;
/// The default minimum bandwidth, as a share of the port's rate. AMD asks for 380 Gb/s from a 400
/// Gb/s port.
constexpr double kShareOfRate = 0.95;

// A rail that has failed before must not pass just because there is no partner. But the partners
// have often left intake by the time it is repaired, so after a person's retry the node waits for
// approval instead.
Decision skipFabricTest(IntakeMachine& machine, const std::string& why) {
  const IntakeFailure* before = machine.intake.fabricFailure();
  if (before != nullptr && machine.intake.answersUsed > 0)
    return machine.fail({before->cause, fmt::format("{}; it cannot be tested again, because {}",
                                                    before->message, why)});
  if (machine.rules.fabric.required)
    return machine.fail({kNoPartner, "its fabric was not tested, because " + why});
  machine.intake.fabricNote =
      fmt::format("The fabric {}was not tested, because {}.",
                  before == nullptr ? "" : "failed before, and this time ", why);
  return machine.enter(IntakeStep::Gate, because<"FabricNotTested">(machine.intake.fabricNote),
                       Notice{true, "FabricNotTested", machine.intake.fabricNote});
}

void notePairings(const FabricTest& test, const std::string& node, Intake& intake) {
  const double bitsInUnit = test.spec.isCollective() ? 8 : 1;
  for (const SideOutcome& outcome : FabricEvidence(test.spec, test.status).ofNodes()) {
    if (outcome.side != node) continue;
    Pairing& pairing = intake.pairings.emplace_back(outcome.partner, test.meta.name);
    pairing.endedAt = test.status.trials[outcome.trial].endedAt;
    pairing.problem = outcome.problem;
    for (const auto& [path, speed, failure] : outcome.paths) {
      pairing.rails.push_back(
          {path, failure.empty() ? Verdict::Passed : Verdict::Failed,
           speed > 0 ? std::optional(speed.value_or(0) * bitsInUnit) : std::nullopt});
    }
  }
}

Decision takeResult(IntakeMachine& machine, const FabricTest& test) {
  Intake& intake = machine.intake;
  const std::string& name = test.meta.name;
  const std::size_t known = intake.pairings.size();
  notePairings(test, machine.at.name, intake);
  machine.renewDeadline();
  const FabricFinding* finding = test.status.findingAbout(machine.at.name);
  if (finding == nullptr) {
    intake.passedCollective =
        test.spec.isCollective() && contains(test.status.passed, machine.at.name);
  } else if (finding->blamesNode()) {
    return machine.fail({"Rail", finding->message, true, name});
  } else if (finding->culprit == Culprit::Switch) {
    return machine.fail({"Switch", finding->message, false, name});
  } else if (finding->culprit == Culprit::Unclear) {
    intake.fabricDoubt = finding->message;
  } else if (intake.pairings.size() == known) {
    intake.pairings.push_back(
        {.test = name, .endedAt = machine.at.now, .problem = "because " + finding->message});
  }
  return machine.stay(because<"FabricTestEnded">(name));
}

Decision followFabricTest(IntakeMachine& machine) {
  const std::string name = machine.intake.fabricTest;
  const FabricTest* test = machine.at.fabricTest(name);
  if (test != nullptr && !test->status.verdict) return machine.stay(because<"TestingFabric">(name));
  machine.intake.fabricTest.clear();
  return test == nullptr ? machine.stay(because<"FabricTestEnded">(name))
                         : takeResult(machine, *test);
}

/// The test that the node would start now. It has no other node if there is no partner.
FabricTestSpec testWithPeers(const IntakeMachine& machine) {
  const Situation& at = machine.at;
  const Intake& intake = machine.intake;
  const FabricPeer own = testUsageOf(at, at.gpuNode->status).peer.value_or(FabricPeer());
  FabricTestSpec spec = machine.rules.fabric.test;
  spec.purpose = FabricPurpose::Intake;
  spec.nodeNames = {at.name};
  spec.rails = intake.rails;
  for (const Nic& nic : intake.nics) {
    if (machine.rules.fabric.test.minBandwidth || !nic.gigabits || !contains(spec.rails, nic.name))
      continue;
    const double least = *nic.gigabits * kShareOfRate;
    spec.minBandwidth = std::min(spec.minBandwidth.value_or(least), least);
  }
  const std::string guest = at.gpuNode->spec.request.value_or(NodeRequest()).partner;
  if (!guest.empty() && guest != at.name) spec.provenNodes.push_back(guest);
  for (const FabricPeer* peer : nearestFirst(at.testAvailability.peers, own)) {
    const auto hasRail = [&](const std::string& rail) { return contains(peer->rails, rail); };
    const bool isAlike = peer->kind == own.kind;
    // A node that has yet to pass is no proof of anything, even if a person has named it.
    std::erase(spec.provenNodes, peer->name);
    if (!peer->isProven) {
      if (isAlike && std::ssize(spec.nodeNames) < FabricTestSpec::kMostNodes)
        spec.nodeNames.push_back(peer->name);
    } else if (spec.provenNodes.size() < kMostPartners &&
               (spec.isCollective() ? isAlike : std::ranges::all_of(spec.rails, hasRail))) {
      spec.provenNodes.push_back(peer->name);
    }
  }
  return spec;
}

Decision seekPartners(IntakeMachine& machine) {
  const TestAvailability& load = machine.at.testAvailability;
  const Intake& intake = machine.intake;
  const Reason waiting = because<"WaitingForPartner">();
  const auto inconclusive = std::ranges::count_if(
      intake.pairings, [](const Pairing& each) { return !each.problem.empty(); });
  if (inconclusive < kMostInconclusive && intake.pairings.size() < kMostPairings) {
    // Each test that keeps the group busy has deadlines of its own.
    if (load.isFabricBusy) return machine.stay(waiting);
    FabricTestSpec spec = testWithPeers(machine);
    const auto isNew = [&](const std::string& node) {
      const auto hasToldSomething = [&](const Pairing& each) {
        return each.partner == node && each.problem.empty() && !each.rails.empty();
      };
      return node != machine.at.name && std::ranges::none_of(intake.pairings, hasToldSomething);
    };
    const bool moreWillCome = load.partnersToCome > 0 && !machine.isOverdue();
    const bool isTooSmall = spec.isCollective() && spec.nodeNames.size() < kEnoughToCompare;
    if (std::ranges::any_of(spec.everyNode(), isNew) && !(moreWillCome && isTooSmall))
      return startFabricTest(machine.at, std::move(spec), machine.at.now);
    if (moreWillCome) return machine.stay(waiting);
  }
  if (intake.fabricDoubt.empty() && inconclusive == 0)
    return skipFabricTest(machine, "no other node in intake could be its partner");
  const Pairing last = intake.pairings.empty() ? Pairing() : intake.pairings.back();
  if (!intake.fabricDoubt.empty())
    return machine.fail({"RailUnclear", intake.fabricDoubt, false, last.test});
  return machine.fail(
      {"Inconclusive", "its fabric test could not run " + last.problem, false, last.test});
}

Decision stayAsPartner(IntakeMachine& machine) {
  const TestAvailability& load = machine.at.testAvailability;
  const auto proven = std::ranges::count(load.peers, true, &FabricPeer::isProven);
  const auto unproven = load.partnersToCome + std::ssize(load.peers) - proven;
  if (isInFabricTest(machine.at, FabricPurpose::Intake) ||
      (unproven > 0 && proven < kGoodPartnersNeeded && !machine.isOverdue()))
    return machine.stay(because<"ServingAsPartner">());
  return machine.enter(IntakeStep::Gate, because<"FabricPassed">());
}

}  // namespace

Decision testFabric(IntakeMachine& machine) {
  Intake& intake = machine.intake;
  if (!machine.rules.fabric.enable)
    return machine.enter(IntakeStep::Gate, because<"FabricNoLongerAsked">());
  if (!intake.fabricTest.empty()) return followFabricTest(machine);
  if (intake.hasPassedFabric()) return stayAsPartner(machine);
  if (machine.rules.fabric.test.isCollective() != intake.rails.empty()) {
    if (intake.rails != machine.railsToTest())
      return machine.enter(IntakeStep::Gate, because<"RecipeChanged">());
    return skipFabricTest(machine, "the node has no RDMA port that is up");
  }
  if (const FabricTest* test = fabricTestToJoin(machine.at, FabricPurpose::Intake)) {
    intake.fabricTest = test->meta.name;
    return followFabricTest(machine);
  }
  return seekPartners(machine);
}

}  // namespace farrier::decide
