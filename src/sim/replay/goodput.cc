#include "sim/replay/goodput.h"

#include <set>

#include "base/text.h"
#include "sandbox/virtual_time.h"

namespace farrier::sim {
namespace {

class Gangs {
 public:
  Gangs(const Trace& trace, const Site& site, const Training& training)
      : training_(training), stopTime_(site.stopTime), origin_(trace.faults.front().start) {
    // A node's name must not decide whether it is a spare, because the trace names only the nodes
    // that have faults.
    for (const std::string& node : nodesOf(trace, site)) order_.emplace(shortHash(node), node);
    jobs_.resize(static_cast<std::size_t>(training.jobs));
    for (Gang& job : jobs_) place(job);
    for (Gang& job : jobs_) job.worksFrom = origin_;
  }

  // Of the events of one moment, those that were added first come first.
  void addOutage(const NodeOutage& outage) {
    at(outage.from, [this, &outage] { out_.insert(outage.node); });
    at(outage.until, [this, &outage] {
      out_.erase(outage.node);
      for (Gang& job : jobs_) place(job);
    });
  }

  void addFault(const PastFault& fault) {
    if (fault.impact == Impact::None || !takesNodeOut(fault.action)) return;
    at(fault.start, [this, &fault] {
      Gang* job = jobOn(fault.node);
      if (job == nullptr || job->stoppedAt) return;
      job->hasDeadGpu = contains(DeadGpuPolicy().faults, fault.code);
      Duration hangsFor = fault.impact == Impact::Crash ? 0s : fault.end - fault.start;
      if (training_.jobTimeout > 0s) hangsFor = std::min(hangsFor, training_.jobTimeout);
      stopAndRestart(*job, hangsFor);
    });
  }

  void addEviction(const std::string& node, Time time) {
    at(time, [this, &node] {
      if (Gang* job = jobOn(node)) stopAndRestart(*job, 0s);
    });
  }

  Goodput runUntil(Time end) {
    time_.runFor(end - origin_);
    for (const Gang& job : jobs_) {
      if (job.stoppedAt) countWait(job);
      if (!job.stoppedAt) kept_ += std::max<Duration>(end - job.worksFrom, 0s);
    }
    result_.share = inHours(kept_) / inHours((end - origin_) * training_.jobs);
    return result_;
  }

 private:
  struct Gang {
    /// It is empty while the job waits for enough nodes.
    std::vector<std::string> nodes;
    Time worksFrom;
    std::optional<Time> stoppedAt;
    bool hasDeadGpu = false;
    std::int64_t attempt = 0;
  };

  [[nodiscard]] Time now() const { return origin_ + time_.elapsed(); }
  void at(Time time, io::Task task) { time_.post(time - now(), std::move(task)); }
  Gang* jobOn(const std::string& node) {
    const auto found = jobOf_.find(node);
    return found == jobOf_.end() ? nullptr : found->second;
  }

  void stop(Gang& job) {
    if (job.stoppedAt) return;
    job.stoppedAt = now();
    const Duration worked = std::max<Duration>(now() - job.worksFrom, 0s);
    kept_ += worked - (worked % training_.checkpointEvery);
  }

  void stopAndRestart(Gang& job, Duration delay) {
    stop(job);
    time_.post(delay + stopTime_, [this, &job, attempt = job.attempt] {
      if (job.attempt == attempt) restart(job);
    });
  }

  void restart(Gang& job) {
    ++job.attempt;
    ++result_.restarts;
    for (const std::string& node : std::exchange(job.nodes, {})) jobOf_.erase(node);
    place(job);
  }

  void countWait(const Gang& job) {
    const Duration wait = now() - job.stoppedAt.value_or(now());
    result_.untilRestart += wait;
    if (job.hasDeadGpu) result_.afterDeadGpu += wait;
  }

  void place(Gang& job) {
    if (!job.nodes.empty()) return;
    std::vector<std::string> free;
    for (const auto& [rank, node] : order_) {
      if (!out_.contains(node) && !jobOf_.contains(node) && std::ssize(free) < training_.jobNodes)
        free.push_back(node);
    }
    if (std::ssize(free) < training_.jobNodes) return;
    countWait(job);
    job = {
        .nodes = std::move(free), .worksFrom = now() + training_.startTime, .attempt = job.attempt};
    for (const std::string& node : job.nodes) jobOf_[node] = &job;
  }

  const Training& training_;
  Duration stopTime_;
  Time origin_;
  sandbox::VirtualTime time_{0};
  std::set<std::pair<std::string, std::string>> order_;
  std::set<std::string> out_;
  std::vector<Gang> jobs_;
  std::map<std::string, Gang*> jobOf_;
  Duration kept_{};
  Goodput result_;
};

}  // namespace

Goodput goodputOf(const Trace& trace, const std::vector<NodeOutage>& outages, const Site& site,
                  const Training& training) {
  Gangs gangs(trace, site, training);
  for (const NodeOutage& outage : outages) gangs.addOutage(outage);
  for (const PastFault& fault : trace.faults) gangs.addFault(fault);
  for (const NodeOutage& outage : outages) {
    if (outage.evictedAt) gangs.addEviction(outage.node, *outage.evictedAt);
  }
  return gangs.runUntil(std::ranges::max(trace.faults, {}, &PastFault::end).end);
}

}  // namespace farrier::sim
