#include "decide/fleet.h"

#include "base/text.h"
#include "decide/situation.h"

namespace farrier::decide {
namespace {

/// How many nodes have each trait.
using Tally = std::map<std::string, std::int64_t>;

void addTraits(const Snapshot& snapshot, Tally& tally) {
  std::set<std::string> traits;
  for (const Cause& cause : openCauses(snapshot)) traits.insert("fault " + cause.code);
  for (const Pod* pod : snapshot.pods) {
    if (!pod->job.empty() && !pod->isFinished() && !snapshot.isOwn(*pod))
      traits.insert("job " + pod->job);
  }
  if (snapshot.report != nullptr) {
    for (const Gpu& gpu : snapshot.report->status.gpus) {
      if (!gpu.driverVersion.empty()) traits.insert("driver " + gpu.driverVersion);
      if (!gpu.firmware.empty()) traits.insert("firmware " + gpu.firmware);
      if (!gpu.model.empty()) traits.insert("model " + gpu.model);
    }
  }
  if (snapshot.node != nullptr) {
    for (const auto& [key, value] : snapshot.node->labels) {
      if (key != kPhaseLabel) traits.insert(fmt::format("label {}={}", key, value));
    }
  }
  for (const std::string& trait : traits) ++tally[trait];
}

/// What four in five of the faulty nodes share, and what the fewest healthy ones do first.
std::vector<std::string> inCommon(const Tally& faulty, std::int64_t faultyNodes, Tally healthy,
                                  std::int64_t healthyNodes) {
  constexpr std::size_t kMaxTraits = 6;
  std::set<std::pair<std::int64_t, std::string>> ranked;
  for (const auto& [trait, nodes] : faulty) {
    const bool everywhere = trait.starts_with("label ") && healthy[trait] == healthyNodes;
    if (nodes * 5 >= faultyNodes * 4 && !everywhere) ranked.emplace(healthy[trait], trait);
  }
  std::vector<std::string> traits;
  for (const auto& [others, trait] : ranked) {
    if (traits.size() < kMaxTraits) traits.push_back(shorten(printable(trait), 120));
  }
  return traits;
}

TrippedBreaker examine(const FleetPolicy& policy, const FleetState* fleet, const Ledger& ledger,
                       const SnapshotOf& snapshotOf) {
  TrippedBreaker breaker{.policy = policy.meta.name};
  Tally faulty;
  Tally healthy;
  for (const auto& [node, faultSince] : ledger.members(policy.meta.name)) {
    const bool counts = faultSince > breakerResetAt(policy, fleet);
    addTraits(snapshotOf(node), counts ? faulty : healthy);
    ++breaker.nodes;
    if (!counts) continue;
    ++breaker.faulty;
    breaker.lastFaultAt = std::max(breaker.lastFaultAt, faultSince.value_or(Time{}));
  }
  breaker.inCommon =
      inCommon(faulty, breaker.faulty, std::move(healthy), breaker.nodes - breaker.faulty);
  return breaker;
}

}  // namespace

FleetStateStatus statusOfFleet(const std::map<std::string, FleetPolicy>& policies,
                               const FleetState* fleet, const Ledger& ledger,
                               const SnapshotOf& snapshotOf, Time now) {
  FleetStateStatus status;
  for (const auto& [name, policy] : policies) {
    if (!policy.restraint().empty() || !ledger.isTripped(policy, fleet)) continue;
    const TrippedBreaker* known =
        fleet == nullptr ? nullptr : findBy(fleet->status.breakers, &TrippedBreaker::policy, name);
    status.breakers.emplace_back(examine(policy, fleet, ledger, snapshotOf)).since =
        known == nullptr ? now : known->since;
  }
  return status;
}

std::vector<Notice> noticesOfFleet(const FleetStateStatus& before, const FleetStateStatus& after) {
  std::vector<Notice> notices;
  for (const TrippedBreaker& breaker : after.breakers) {
    if (findBy(before.breakers, &TrippedBreaker::policy, breaker.policy) == nullptr)
      notices.push_back(callPerson("BreakerTripped", describe(breaker)));
  }
  for (const TrippedBreaker& breaker : before.breakers) {
    if (findBy(after.breakers, &TrippedBreaker::policy, breaker.policy) != nullptr) continue;
    notices.push_back({false, "BreakerClosed",
                       fmt::format("The breaker of policy {} has closed.", breaker.policy)});
  }
  return notices;
}

std::string describe(const TrippedBreaker& breaker) {
  return fmt::format(
      "The breaker of policy {0} has tripped: {1} of its {2} nodes have faults. In common: {3}. No "
      "more are tainted or drained until the faults clear, or you run `farrier reset-breaker {0}`.",
      breaker.policy, breaker.faulty, breaker.nodes,
      breaker.inCommon.empty() ? "nothing that Farrier sees" : join(breaker.inCommon));
}

}  // namespace farrier::decide
