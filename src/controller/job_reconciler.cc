#include "controller/job_reconciler.h"

#include "decide/jobs/job_verdict.h"
#include "decide/jobs/suspects.h"
#include "decide/lifecycle/archive.h"

namespace farrier::controller {
namespace {

/// With this many records, a new job gets none.
constexpr std::size_t kMostJobRecords = 20'000;

bool saysMoreAboutNodes(const JobRecordStatus& before, const JobRecordStatus& after) {
  return before.endedAt != after.endedAt || before.failedAt() != after.failedAt() ||
         before.differences != after.differences || before.stalls != after.stalls;
}

}  // namespace

JobReconciler::JobReconciler(io::Loop& loop, Store& store, Executor& executor, Hooks hooks)
    : loop_(loop),
      store_(store),
      executor_(executor),
      hooks_(std::move(hooks)),
      queue_(loop, 1,
             [this](const auto& name, auto done) { return reconcile(name, std::move(done)); }) {}

// A decision visits all of a job's nodes, so changes within this time are taken together.
void JobReconciler::lookSoon(const std::string& name) {
  if (name.empty()) return;
  const auto pods = store_.jobs().find(name);
  const Duration delay = 2s + (pods == store_.jobs().end() ? 0ms : std::ssize(pods->second) * 10ms);
  queue_.addAfter(name, std::min<Duration>(delay, 30s));
}

void JobReconciler::lookAtAll() {
  for (const auto& [name, pods] : store_.jobs()) lookSoon(name);
  for (const auto& [name, record] : store_.cache<JobRecord>().all()) lookSoon(name);
  sweepSoon();
}

void JobReconciler::note(const decide::Snapshot& snapshot) {
  for (const Pod* pod : snapshot.pods) {
    if (pod->phase == PodPhase::Running) lookSoon(jobRecordOf(*pod));
  }
}

void JobReconciler::noteEnded(const Pod& pod) {
  const std::string name = jobRecordOf(pod);
  if (name.empty() || pod.phase == PodPhase::Pending) return;
  if (auto& pods = ended_[name]; pods.size() < JobRecord::kMostRanks)
    pods.push_back({pod, loop_.now()});
}

void JobReconciler::forgetEnded(const std::string& name, std::size_t count) {
  auto& pods = ended_[name];
  pods.erase(pods.begin(), pods.begin() + static_cast<std::ptrdiff_t>(count));
  if (pods.empty()) ended_.erase(name);
}

decide::JobInputs JobReconciler::inputsOf(const std::string& name) const {
  decide::JobInputs inputs{.visit = [this](const std::string& node, const auto& look) {
    look(store_.objectsOf(node).snapshot);
  }};
  if (const auto ended = ended_.find(name); ended != ended_.end()) inputs.ended = ended->second;
  const auto pods = store_.jobs().find(name);
  if (pods == store_.jobs().end()) return inputs;
  for (const Packed<Pod>* packed : pods->second) {
    Pod pod = packed->unpack();
    if (pod.phase == PodPhase::Pending) {
      inputs.hasPendingPod = true;
    } else if (!pod.nodeName.empty() &&
               (!pod.isFinished() || inputs.pods.size() < JobRecord::kMostRanks)) {
      inputs.pods.push_back(std::move(pod));
    }
  }
  return inputs;
}

io::Handle JobReconciler::expire(const JobRecord& record, kube::WorkQueue::Done done) {
  const Executor::Done next = [this, done = std::move(done)](const kube::ApiResult<>& result) {
    done(result ? kube::WorkQueue::Outcome{.againAfter = 0ms} : hooks_.failed(result.error()));
  };
  const auto write = decide::archiveJob(record, store_.cache<ReportMonth>().all(), loop_.now());
  return write ? executor_.execute("", *write, next) : executor_.remove(record, next);
}

io::Handle JobReconciler::reconcile(const std::string& name, kube::WorkQueue::Done done) {
  if (hooks_.shouldWait()) {
    done({.againAfter = 1s});
    return {};
  }
  const auto found = store_.unpack<JobRecord>(name);
  const JobRecord stored = found ? std::move(*found) : JobRecord{{name}};
  const Time now = loop_.now();
  const decide::JobInputs inputs = inputsOf(name);
  const bool mayWrite =
      stored.unknown.empty() && (found || store_.cache<JobRecord>().all().size() < kMostJobRecords);
  auto [status, wakeAt] =
      mayWrite ? decide::followJob(stored.status, inputs, now) : decide::JobDecision{stored.status};
  const kube::WorkQueue::Outcome rest{.againAfter =
                                          wakeAt ? std::optional(*wakeAt - now) : std::nullopt};
  if (status == stored.status) {
    forgetEnded(name, inputs.ended.size());
    if (mayWrite && status.endedAt && *status.endedAt < keptFrom_)
      return expire(stored, std::move(done));
    done(rest);
    return {};
  }
  const auto written = [this, name, rest, ended = inputs.ended.size(),
                        notices = decide::noticesOfJob(stored.status, status),
                        isNews = saysMoreAboutNodes(stored.status, status),
                        done = std::move(done)](const kube::ApiResult<>& result) {
    if (!result) return done(hooks_.failed(result.error()));
    forgetEnded(name, ended);
    std::ranges::for_each(notices, hooks_.tell);
    if (isNews) sweepSoon();
    done(rest);
  };
  return executor_.writeStatus(JobRecord{stored.meta, std::move(status)}, written);
}

void JobReconciler::sweepSoon() {
  if (sweepDue_) return;
  sweepDue_ = loop_.after(2s + (std::ssize(store_.cache<JobRecord>().all()) * 5ms), [this] {
    sweepDue_ = {};
    sweep();
  });
}

void JobReconciler::sweep() {
  hourlySweep_ = loop_.after(1h, [this] { sweepSoon(); });
  decide::JobTally tally;
  std::vector<std::pair<Time, std::string_view>> ended;
  for (const auto& [name, packed] : store_.cache<JobRecord>().all()) {
    const JobRecordStatus job = packed.unpack().status;
    tally.add(job);
    if (job.endedAt) ended.emplace_back(*job.endedAt, name);
  }
  std::ranges::sort(ended, std::greater());
  keptFrom_ = loop_.now() - JobRecord::kKeptFor;
  if (ended.size() > JobRecord::kMostEnded)
    keptFrom_ = std::max(keptFrom_, ended[JobRecord::kMostEnded - 1].first);
  for (const auto& [endedAt, name] : ended) {
    if (endedAt < keptFrom_) queue_.add(std::string(name));
  }
  store_.setSuspects(tally.suspects());
}

}  // namespace farrier::controller
