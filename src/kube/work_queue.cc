#include "kube/work_queue.h"

#include <utility>

namespace farrier::kube {
namespace {

/// In a storm, the next urgent key comes within this time of the last.
constexpr Duration kUrgentGap = 20ms;

}  // namespace

void WorkQueue::add(const std::string& key, bool urgent) {
  Entry& entry = entries_[key];
  if (entry.wanted && (entry.urgent || !urgent)) return;
  entry.wanted = true;
  entry.urgent = urgent;
  if (!entry.running) enqueue(key, urgent);
}

void WorkQueue::addAfter(const std::string& key, Duration delay) {
  const auto [entry, isNew] = delayed_.try_emplace(key);
  if (!isNew) return;
  entry->second = loop_.after(delay, [this, entry] {
    add(entry->first);
    delayed_.erase(entry);
  });
}

void WorkQueue::enqueue(const std::string& key, bool urgent) {
  if (normal_.empty() && !isBusyWithUrgent()) yieldingSince_.reset();
  (urgent ? urgent_ : normal_).push_back(key);
  schedule();
}

bool WorkQueue::isYielding() const {
  return isBusyWithUrgent() && yieldingSince_ > loop_.monotonic() - kLongestYield;
}

bool WorkQueue::isBusyWithUrgent() const {
  return runningUrgent_ > 0 || urgentEndedAt_ > loop_.monotonic() - kUrgentGap;
}

bool WorkQueue::canStart(bool urgent) const {
  if (urgent) return !urgent_.empty() && runningUrgent_ < maxRunning_;
  return !normal_.empty() && runningNormal_ < maxRunning_ && !isYielding();
}

// Starts one key in each turn of the loop, so that a long queue cannot delay watches or the Lease.
void WorkQueue::schedule() {
  if (next_) return;
  if (canStart(true) || canStart(false)) {
    next_ = loop_.after(0ms, [this] {
      next_ = {};
      startNext();
      schedule();
    });
  } else if (!normal_.empty() && isYielding()) {
    yieldEnds_ = loop_.after(kUrgentGap, [this] { schedule(); });
  }
}

void WorkQueue::startNext() {
  const bool urgent = canStart(true);
  if (!urgent && !canStart(false)) return;
  auto& queue = urgent ? urgent_ : normal_;
  const std::string key = std::move(queue.front());
  queue.pop_front();
  auto found = entries_.find(key);
  if (found == entries_.end() || !found->second.wanted || found->second.running) return;

  Entry& entry = found->second;
  if (urgent && !entry.urgent) return;
  entry.wanted = entry.urgent = false;
  entry.running = true;
  entry.timer = {};
  entry.runsAsUrgent = urgent;
  entry.awaitsServer = false;
  ++(urgent ? runningUrgent_ : runningNormal_);
  io::Handle work = worker_(key, [this, key](Outcome outcome) { finish(key, outcome); });
  found = entries_.find(key);
  if (found == entries_.end() || !found->second.running) return;
  found->second.work = std::move(work);
  found->second.awaitsServer = true;
  if (urgent && !yieldingSince_) yieldingSince_ = loop_.monotonic();
}

void WorkQueue::finish(const std::string& key, Outcome outcome) {
  Entry& entry = entries_.at(key);
  const io::Handle work = std::exchange(entry.work, {});
  entry.running = false;
  --(entry.runsAsUrgent ? runningUrgent_ : runningNormal_);
  if (entry.runsAsUrgent && entry.awaitsServer) urgentEndedAt_ = loop_.monotonic();
  const bool urgent = outcome.urgent || (outcome.failed && entry.runsAsUrgent);
  if (!outcome.failed) entry.backoff.reset();
  const auto delay = outcome.failed ? entry.backoff.next(loop_) : outcome.againAfter;

  if (entry.wanted) {
    entry.urgent = entry.urgent || urgent;
    enqueue(key, entry.urgent);
  } else if (delay) {
    entry.timer = loop_.after(*delay, [this, key, urgent] { add(key, urgent); });
  } else {
    entries_.erase(key);
  }
  schedule();
}

}  // namespace farrier::kube
