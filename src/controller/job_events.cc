#include "controller/job_events.h"

#include "kube/requests.h"

namespace farrier::controller {
namespace {

constexpr std::size_t kMostEndedPodsOfNode = 64;
constexpr Duration kEndedPodLifetime = 2min;
constexpr std::size_t kMostAscents = 1000;
/// A pod's Job belongs to a JobSet, and that to a TrainJob. A user can also write a cycle.
constexpr int kMostOwners = 4;

}  // namespace

void JobEvents::noteEnded(const Pod& pod) {
  auto& pods = ended_[pod.nodeName];
  if (pods.size() >= kMostEndedPodsOfNode) pods.erase(pods.begin());
  pods.push_back({pod, client_.loop().now()});
}

void JobEvents::forgetOld(Time now) {
  if (std::chrono::abs(now - sweptAt_) < 30s) return;
  sweptAt_ = now;
  for (auto& [node, pods] : ended_)
    std::erase_if(pods, [&](const auto& each) { return now - each.endedAt > kEndedPodLifetime; });
  std::erase_if(ended_, [](const auto& entry) { return entry.second.empty(); });
  std::erase_if(told_,
                [&](const auto& entry) { return now - entry.second > decide::kJobNoticeWindow; });
}

void JobEvents::tell(const decide::Snapshot& snapshot) {
  const Time now = client_.loop().now();
  forgetOld(now);
  std::span<const decide::EndedPod> ended;
  if (const auto found = ended_.find(snapshot.name); found != ended_.end()) ended = found->second;
  for (const decide::JobNotice& notice : decide::noticesForJobs(snapshot, ended, now)) tell(notice);
}

void JobEvents::tell(const decide::JobNotice& notice) {
  if (warn(Pod::kResource, notice.pod, notice) && notice.owner) tellOwner(notice, *notice.owner, 1);
}

bool JobEvents::warn(const Resource& resource, const Meta& object,
                     const decide::JobNotice& notice) {
  if (!told_.try_emplace(object.uid + "/" + notice.id, client_.loop().now()).second) return false;
  events_.warnOnce(resource, object, notice.id, notice.reason, notice.note);
  return true;
}

void JobEvents::tellOwner(const decide::JobNotice& notice, const OwnerReference& owner, int level) {
  Meta object{owner.name, notice.pod.ns, owner.uid};
  if (!warn({owner.apiVersion, owner.kind}, object, notice)) return;
  const auto* known = std::ranges::find_if(kOwnedKinds, [&](const Resource& each) {
    return each.apiVersion == owner.apiVersion && each.kind == owner.kind;
  });
  if (known == kOwnedKinds.end() || level == kMostOwners || ascents_.size() >= kMostAscents) return;
  ascents_.push_back({notice, known, std::move(object), level});
  if (ascents_.size() == 1) readNextOwner();
}

// Like an Event itself, this is best effort. An owner that cannot be read is the last one told.
void JobEvents::readNextOwner() {
  const Ascent& next = ascents_.front();
  reading_ = client_.send(kube::get(*next.resource, next.owner), [this](const kube::Reply& reply) {
    const Ascent& read = ascents_.front();
    if (reply && (*reply)["metadata"]["uid"].text() == read.owner.uid) {
      if (const auto above = ownerIn((*reply)["metadata"]))
        tellOwner(read.notice, *above, read.level + 1);
    }
    ascents_.pop_front();
    if (!ascents_.empty()) readNextOwner();
  });
}

}  // namespace farrier::controller
