#include "decide/limits/test_scheduler.h"

#include "base/text.h"

namespace farrier::decide {

std::vector<std::string> TestScheduler::observe(const Snapshot& snapshot) {
  Entry entry = entries_[snapshot.name];
  entry.stored = snapshot.gpuNode == nullptr ? TestSlotUsage()
                                             : testUsageOf(snapshot, snapshot.gpuNode->status);
  return replace(snapshot.name, std::move(entry));
}

std::vector<std::string> TestScheduler::claim(const std::string& node, const Claims& claims) {
  return replace(node, {entries_[node].stored, claims.test});
}

std::vector<std::string> TestScheduler::replace(const std::string& node, Entry entry) {
  const TestSlotUsage after = entry.counted();
  const bool isBlank = !entry.claimed && after == TestSlotUsage();
  const TestSlotUsage before = std::exchange(entries_[node], std::move(entry)).counted();
  if (isBlank) entries_.erase(node);
  if (after == before) return {};
  count(node, before, false);
  count(node, after, true);

  std::vector<std::string> woken = nextInQueue(before);
  if (before.fabricGroup == after.fabricGroup && before.peer == after.peer &&
      before.isInFabricTest == after.isInFabricTest)
    return woken;
  // While a test runs, only its end can let a node go on.
  const auto group =
      groups_.find(before.fabricGroup.empty() ? after.fabricGroup : before.fabricGroup);
  if (group != groups_.end() && group->second.inTest == 0)
    std::ranges::copy(group->second.waiting, std::back_inserter(woken));
  return woken;
}

void TestScheduler::count(const std::string& node, const TestSlotUsage& usage, bool present) {
  const std::int64_t sign = present ? 1 : -1;
  const auto file = [present](auto& set, const auto& member) {
    set.insert(member);
    if (!present) set.erase(member);
  };
  if (!usage.queue.empty()) {
    TestQueue& queue = queues_[usage.queue];
    if (usage.runs) queue.running += sign;
    if (!usage.runs) file(queue.waiting, std::pair(usage.rank, node));
    if (queue.running == 0 && queue.waiting.empty()) queues_.erase(usage.queue);
  }
  if (usage.givesWay) file(checking_, node);
  if (usage.fabricGroup.empty()) return;
  FabricGroup& group = groups_[usage.fabricGroup];
  if (usage.peer) file(group.peers, node);
  if (usage.peer && usage.peer->waits) file(group.waiting, node);
  if (!usage.peer) group.toCome += sign;
  if (usage.isInFabricTest) group.inTest += sign;
  if (group.toCome == 0 && group.peers.empty()) groups_.erase(usage.fabricGroup);
}

std::vector<std::string> TestScheduler::nextInQueue(const TestSlotUsage& usage) const {
  std::vector<std::string> next;
  const auto queue = queues_.find(usage.queue);
  if (queue == queues_.end()) return next;
  for (const auto& [rank, node] : queue->second.waiting) {
    if (queue->second.running + std::ssize(next) >= usage.slots) break;
    next.push_back(node);
  }
  return next;
}

TestAvailability TestScheduler::load(const std::string& node) const {
  TestAvailability load;
  const auto entry = entries_.find(node);
  if (entry == entries_.end()) return load;
  const TestSlotUsage& own = entry->second.counted();
  load.hasSlot = own.runs || contains(nextInQueue(own), node);

  // The node's own claim is about to be replaced, so it does not count.
  const TestSlotUsage& stored = entry->second.stored;
  const auto group = groups_.find(stored.fabricGroup);
  if (!stored.peer || !stored.peer->waits || group == groups_.end()) return load;
  load.partnersToCome = group->second.toCome - (own.peer || own.fabricGroup.empty() ? 0 : 1);
  load.isFabricBusy = stored.isInFabricTest || group->second.inTest > (own.isInFabricTest ? 1 : 0);
  for (const std::string& name : group->second.peers) {
    const auto& peer = entries_.at(name).counted().peer;
    if (name != node && peer) load.peers.push_back(&*peer);
  }
  return load;
}

}  // namespace farrier::decide
