#include "decide/power/ledger.h"

namespace farrier::decide {

bool PowerLedger::record(const Snapshot& snapshot, std::optional<PowerNode> node) {
  if (!node) return entries_.erase(snapshot.name) > 0;
  PowerEntry& entry = entries_[snapshot.name];
  if (entry.sent && (snapshot.record == nullptr ||
                     snapshot.record->meta.resourceVersion != entry.sent->recordVersion))
    entry.sent.reset();
  if (entry.sent) node->countedWatts = std::max(node->countedWatts, entry.sent->watts);
  // Each report moves this on, which is no news.
  entry.node.silentAt = node->silentAt;
  if (entry.node == *node) return false;
  entry.node = std::move(*node);
  return entry.outdated = true;
}

void PowerLedger::claim(const std::string& node, const Decision& decision) {
  const auto* write = std::get_if<WritePowerOrder>(decision.effect ? &*decision.effect : nullptr);
  const auto found = entries_.find(node);
  if (write == nullptr || !write->order || found == entries_.end()) return;
  PowerNode& facts = found->second.node;
  facts.countedWatts = std::max(facts.countedWatts, facts.wattsUnder(write->order->settings));
  found->second.sent = {write->record.resourceVersion, facts.countedWatts};
}

std::vector<std::string> PowerLedger::replan(PowerFleet fleet, Time now) {
  fleet.nodes.clear();
  for (const auto& [name, entry] : entries_) fleet.nodes.push_back(&entry.node);
  plan_ = planPower(fleet, now);

  std::vector<NodePlan> plans = std::exchange(plan_.nodes, {});
  std::vector<std::string> woken;
  for (std::size_t index = 0; auto& [name, entry] : entries_) {
    NodePlan& next = plans[index++];
    if (std::exchange(entry.outdated, false) || next != entry.plan) woken.push_back(name);
    entry.plan = std::move(next);
  }
  return woken;
}

const PowerEntry* PowerLedger::find(const std::string& node) const {
  const auto found = entries_.find(node);
  return found == entries_.end() ? nullptr : &found->second;
}

}  // namespace farrier::decide
