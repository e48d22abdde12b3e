#include "slurm/limits.h"

#include "base/text.h"
#include "decide/limits/disruption_budgets.h"
#include "decide/node.h"
#include "decide/situation.h"
#include "slurm/drain.h"

namespace farrier::slurm {
namespace {

/// A note is renewed when half of this is left.
constexpr Duration kNoteLifetime = 20min;

using Counts = std::function<bool(const Peer&)>;

decide::TestSlotUsage testUsageIn(const decide::Snapshot& snapshot) {
  return snapshot.gpuNode == nullptr ? decide::TestSlotUsage()
                                     : decide::testUsageOf(snapshot, snapshot.gpuNode->status);
}

/// Adds what the peers hold, and those of their claims that count.
decide::Snapshot withPeers(decide::Snapshot snapshot, const std::vector<Peer>& peers,
                           const Counts& claimCounts, Time now) {
  decide::DisruptionBudgets budgets;
  const decide::TestSlotUsage tests = testUsageIn(snapshot);
  std::int64_t testing = 0;
  for (const Peer& peer : peers) {
    const Note& note = peer.note;
    const Shares wanted = note.claim && claimCounts(peer) ? note.claim->wanted : Shares();
    budgets.observe(peer.name, {.pool = note.pool,
                                .tainted = note.held.drain || wanted.drain,
                                .inRepair = note.held.repairSlot || wanted.repairSlot,
                                .faultSince = note.faultSince,
                                .domains = note.domains,
                                .hangs = note.status.hangs});
    if (note.held.testSlot == tests.queue || wanted.testSlot == tests.queue) ++testing;
  }
  decide::DisruptionUsage own = decide::disruptionUsageOf(snapshot);
  own.downSince.reset();
  budgets.observe(snapshot.name, std::move(own));
  snapshot.pool = budgets.load(snapshot, now);
  snapshot.testAvailability.hasSlot = tests.runs || testing < tests.slots;
  return snapshot;
}

bool usesTheNode(const decide::Effect& effect) {
  const auto* orders = std::get_if<decide::WriteOrders>(&effect);
  return std::holds_alternative<decide::Evict>(effect) ||
         std::holds_alternative<decide::StartTestPod>(effect) ||
         (orders != nullptr && !orders->orders.empty());
}

struct Attempt {
  decide::Decision decision;
  /// What the decision needs, and the node does not hold.
  Shares needs;
  bool fits = true;
};

// A repair whose slot has lapsed, as after a very long boot, must win it again before it goes on.
Attempt attemptWith(const decide::Snapshot& snapshot, const Shares& held, Time now) {
  Attempt attempt{decide::decideNode(snapshot, now)};
  const auto& [effect, notice, wakeAt, needsConfirmation, claims] = attempt.decision;
  const Remediation* repair = snapshot.openRemediation();
  const bool goesOn =
      repair != nullptr && repair->status.usesSlot() && (!effect || usesTheNode(*effect));
  attempt.needs = {.drain = claims.taint && !snapshot.isQuarantined(),
                   .repairSlot = (claims.repairSlot || goesOn) && !held.repairSlot};
  if (claims.test && claims.test->runs && claims.test->queue != held.testSlot)
    attempt.needs.testSlot = claims.test->queue;
  const decide::OtherNodesUsage& pool = snapshot.pool;
  attempt.fits = !attempt.needs.repairSlot ||
                 (pool.fullDomain.empty() &&
                  pool.othersInRepair < decide::rulesOf(snapshot).maxUnavailable.of(pool.size, 1));
  return attempt;
}

}  // namespace

std::vector<Peer> peersOf(const std::string& node, const Cluster& cluster, const std::string& pool,
                          Time now) {
  std::vector<Peer> peers;
  for (const auto& [name, other] : cluster.nodes) {
    // What is not understood is not free.
    auto note = noteOf(other).value_or(
        Note{.pool = pool, .held = {other.isOut(), other.isOut()}, .until = now});
    if (name == node || !note) continue;
    if (!note->isLive(now)) {
      note->held = {.drain = note->held.drain && other.isOut()};
      note->claim.reset();
    }
    if (holdOn(other, note->keepsOut)) note->faultSince.reset();
    peers.push_back({name, std::move(*note)});
  }
  return peers;
}

Plan planWithin(const std::vector<Peer>& peers, const decide::Snapshot& snapshot,
                const Shares& held, const std::optional<Claim>& published, Time now) {
  const auto isEarlier = [&](const Peer& peer) {
    return !published || (peer.note.claim && std::tie(peer.note.claim->since, peer.name) <
                                                 std::tie(published->since, snapshot.name));
  };
  Attempt first = attemptWith(withPeers(snapshot, peers, isEarlier, now), held, now);
  if (!first.needs.any()) return {std::move(first.decision)};
  if (!first.fits) return {};
  if (!published || published->wanted != first.needs) return {.claim = Claim{first.needs, now}};

  const auto always = [](const Peer& /*peer*/) { return true; };
  Attempt last = attemptWith(withPeers(snapshot, peers, always, now), held, now);
  if (last.needs != first.needs || !last.fits) return {.claim = published};
  return {.decision = std::move(last.decision), .won = last.needs};
}

Note noteFor(const decide::Snapshot& snapshot, const Shares& held,
             const std::optional<Note>& published, Time now) {
  decide::DisruptionUsage usage = decide::disruptionUsageOf(snapshot);
  const decide::TestSlotUsage tests = testUsageIn(snapshot);
  Note note{
      .pool = std::move(usage.pool),
      .domains = std::move(usage.domains),
      .held = {usage.tainted, usage.inRepair && held.repairSlot, tests.runs ? held.testSlot : ""},
      .faultSince = usage.faultSince,
      .keepsOut = snapshot.node->isTainted() || snapshot.node->hasTaint(kIntakeTaintKey)};
  if (const FleetPolicy* policy = snapshot.policy; policy != nullptr) {
    note.policyProblem = shorten(join(policy->problems), 300);
    note.mode = policy->mode;
    note.repairs = policy->remediation.enable;
    note.takesIn = policy->intake.enable;
  }
  if (note.repairs) note.rebootProblem = shorten(snapshot.report->status.rebootProblem, 200);
  if (snapshot.gpuNode != nullptr) note.status = summaryOf(snapshot.gpuNode->status);
  // A node whose policy is missing or broken for a while still counts where it last did.
  if (published && note.keepsOut && (snapshot.policy == nullptr || !note.policyProblem.empty()))
    std::tie(note.pool, note.domains) = std::tie(published->pool, published->domains);

  // The agent cannot renew the note while its node reboots.
  const Remediation* repair = snapshot.openRemediation();
  const Time busyUntil = note.held.repairSlot ? repair->status.deadline.value_or(now) : now;
  const Duration left = published ? published->until - std::max(now, busyUntil) : Duration();
  const bool isFresh = left > kNoteLifetime / 2 && left <= kNoteLifetime;
  note.until = published && isFresh ? published->until : std::max(now, busyUntil) + kNoteLifetime;
  return note;
}

}  // namespace farrier::slurm
