#include "decide/repair/ledger.h"

#include "decide/situation.h"

namespace farrier::decide {
namespace {

/// Only faults that are still open count, however old, so it stays tripped until they clear.
bool trips(const Breaker& breaker, const std::multiset<Time>& faults, std::int64_t poolSize) {
  const std::int64_t tolerated = breaker.threshold.of(poolSize, 2);
  std::int64_t inWindow = 0;
  auto oldest = faults.begin();
  for (const Time start : faults) {
    for (++inWindow; start - *oldest > breaker.window; ++oldest) --inWindow;
    if (inWindow > tolerated) return true;
  }
  return false;
}

bool makesRoom(const Standing& before, const Standing& after) {
  return before.pool != after.pool || (before.tainted && !after.tainted) ||
         (before.inRepair && !after.inRepair) ||
         (before.faultSince && before.faultSince != after.faultSince);
}

}  // namespace

Standing standingOf(const Snapshot& snapshot) {
  if (snapshot.node == nullptr || (!snapshot.isGpuNode() && snapshot.record == nullptr)) return {};
  const Remediation* open = snapshot.openRemediation();
  Standing standing{.pool = snapshot.policy == nullptr ? "" : snapshot.policy->meta.name,
                    .tainted = snapshot.node->isTainted(),
                    .inRepair = open != nullptr && open->status.holdsSlot(),
                    .waiting = open != nullptr && !open->status.holdsSlot()};
  const auto causes = openCauses(snapshot);
  if (!causes.empty() && !snapshot.isQuarantined()) {
    standing.faultSince = std::ranges::min(causes, {}, &Cause::since).since;
  }
  return standing;
}

Standing Ledger::Entry::counted() const {
  Standing standing = stored;
  standing.tainted = stored.tainted || claimsTaint;
  standing.inRepair = stored.inRepair || claimsSlot;
  return standing;
}

std::vector<std::string> Ledger::record(const std::string& node, Standing standing) {
  Entry entry = entries_[node];
  entry.stored = std::move(standing);
  return replace(node, entry);
}

std::vector<std::string> Ledger::claim(const std::string& node, const Decision& decision) {
  const Effect* effect = decision.effect ? &*decision.effect : nullptr;
  const auto* marks = std::get_if<MarkNode>(effect);
  const auto* progress = std::get_if<WriteStatus<Remediation>>(effect);
  Entry entry = entries_[node];
  entry.claimsTaint = marks != nullptr && !marks->taintedFor.empty();
  entry.claimsSlot = progress != nullptr && progress->object.status.holdsSlot();
  return replace(node, entry);
}

std::vector<std::string> Ledger::replace(const std::string& node, const Entry& entry) {
  const Standing before = std::exchange(entries_[node], entry).counted();
  const Standing after = entry.counted();
  if (after == Standing{}) entries_.erase(node);
  count(node, before, -1);
  count(node, after, +1);

  std::vector<std::string> freed;
  if (!makesRoom(before, after)) return freed;
  for (const std::string& name : std::set{before.pool, after.pool}) {
    if (!pools_.contains(name)) continue;
    for (const auto& [since, waiter] : pools_.at(name).waiting) freed.push_back(waiter);
  }
  return freed;
}

void Ledger::count(const std::string& node, const Standing& standing, std::int64_t sign) {
  if (standing.pool.empty()) return;
  Pool& pool = pools_[standing.pool];
  pool.size += sign;
  if (standing.tainted) pool.tainted += sign;
  if (standing.inRepair) pool.inRepair += sign;
  const std::pair place(standing.faultSince.value_or(Time{}), node);
  if (sign > 0) {
    if (standing.faultSince) pool.faults.insert(*standing.faultSince);
    if (standing.waiting) pool.waiting.insert(place);
  } else {
    if (standing.faultSince) pool.faults.erase(pool.faults.find(*standing.faultSince));
    pool.waiting.erase(place);
  }
  if (pool.size == 0) pools_.erase(standing.pool);
}

PoolLoad Ledger::load(const std::string& node, const FleetPolicy& policy) const {
  const auto found = pools_.find(policy.meta.name);
  const auto entry = entries_.find(node);
  if (found == pools_.end() || entry == entries_.end()) return {};
  const Pool& pool = found->second;
  const Standing own = entry->second.counted();
  const auto& breaker = policy.remediation.breaker;
  return {.size = pool.size,
          .othersTainted = pool.tainted - (own.tainted ? 1 : 0),
          .othersInRepair = pool.inRepair - (own.inRepair ? 1 : 0),
          .breakerTripped = breaker && own.faultSince && trips(*breaker, pool.faults, pool.size)};
}

}  // namespace farrier::decide
