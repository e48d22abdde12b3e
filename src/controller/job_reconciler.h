#pragma once

#include "controller/executor.h"
#include "decide/jobs/job.h"
#include "kube/work_queue.h"

namespace farrier::controller {

/// Keeps a JobRecord for each job, and tells the store which nodes the records make suspects.
class JobReconciler {
 public:
  struct Hooks {
    std::function<void(const decide::JobNotice&)> tell;
    /// No record is written while this is true.
    std::function<bool()> shouldWait;
    std::function<kube::WorkQueue::Outcome(const kube::ApiError&)> failed;
  };

  JobReconciler(io::Loop& loop, Store& store, Executor& executor, Hooks hooks);

  void lookAtAll();
  /// `name` is that of the job's record.
  void lookSoon(const std::string& name);
  /// Call this when a node has changed.
  void note(const decide::Snapshot& snapshot);
  void noteEnded(const Pod& pod);

 private:
  io::Handle reconcile(const std::string& name, kube::WorkQueue::Done done);
  io::Handle expire(const JobRecord& record, kube::WorkQueue::Done done);
  [[nodiscard]] decide::JobInputs inputsOf(const std::string& name) const;
  /// Forgets the first `count` pods that have ended, which the record now has.
  void forgetEnded(const std::string& name, std::size_t count);
  void sweepSoon();
  /// Goes through all the records, for the suspects and for those that have expired.
  void sweep();

  io::Loop& loop_;
  Store& store_;
  Executor& executor_;
  Hooks hooks_;
  std::map<std::string, std::vector<decide::EndedPod>> ended_;
  /// The record of a job that ended before this time is deleted.
  Time keptFrom_;
  kube::WorkQueue queue_;
  io::Handle sweepDue_;
  io::Handle hourlySweep_;
};

}  // namespace farrier::controller
