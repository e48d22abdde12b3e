#include "base/text.h"
#include "decide/repair/steps.h"

namespace farrier::decide::steps {
namespace {

constexpr std::size_t kMaxPodsListed = 512;
constexpr Duration kEvictionInterval = 5s;

const Attempt* lastAttempt(const Situation& at, const Pod& pod) {
  const auto found = at.attempts.find(pod.meta.uid);
  return found == at.attempts.end() ? nullptr : &found->second;
}

// A pod is listed before it is evicted, so that the story is whole even after a crash.
void listPods(Progress& repair, const std::vector<const Pod*>& left) {
  auto& listed = repair.status.pods;
  for (const Pod* pod : left) {
    const bool known = std::ranges::find(listed, pod->meta.uid, &DrainedPod::uid) != listed.end();
    if (!known && listed.size() < kMaxPodsListed)
      listed.push_back({pod->meta.key(), pod->meta.uid});
  }
  for (DrainedPod& entry : listed) {
    const bool running = std::ranges::any_of(
        left, [&](const Pod* pod) { return pod->meta.uid == entry.uid && !pod->terminating; });
    if (!running && !entry.evictedAt) entry.evictedAt = repair.at.now;
  }
}

std::string whatBlocks(const Situation& at, const std::vector<const Pod*>& left) {
  for (const Pod* pod : left) {
    const Attempt* attempt = lastAttempt(at, *pod);
    if (pod->terminating || attempt == nullptr || attempt->refusal.empty()) continue;
    return fmt::format("to evict pod {}, which was refused: {}", pod->meta.key(), attempt->refusal);
  }
  const auto others = left.size() > 1 ? fmt::format(" and {} more", left.size() - 1) : "";
  return fmt::format("for pod {}{} to stop", left.front()->meta.key(), others);
}

}  // namespace

std::vector<const Pod*> podsToDrain(const Snapshot& snapshot) {
  auto pods = snapshot.pods;
  std::erase_if(pods, [&](const Pod* pod) {
    return pod->nodeName.empty() || pod->isFinished() || pod->tiedToNode || snapshot.isOwn(*pod);
  });
  return pods;
}

Decision drain(Progress& repair) {
  const Situation& at = repair.at;
  const auto left = podsToDrain(at);
  listPods(repair, left);
  if (at.causes.empty())
    return repair.enter(Step::Queue, "The fault no longer shows, so the drain has stopped.");
  if (left.empty()) return treat(repair);

  Decision decision = repair.wait(whatBlocks(at, left),
                                  "Move or delete the pod yourself. The node was not rebooted.");
  if (decision.effect) return decision;
  Evict evict;
  for (const Pod* pod : left) {
    if (pod->terminating) continue;
    const Attempt* attempt = lastAttempt(at, *pod);
    const Time due = attempt == nullptr ? at.now : attempt->time + kEvictionInterval;
    if (due <= at.now) evict.pods.push_back(pod->meta);
    decision.wakeBy(due);
  }
  if (!evict.pods.empty()) decision.effect = std::move(evict);
  return decision;
}

}  // namespace farrier::decide::steps
