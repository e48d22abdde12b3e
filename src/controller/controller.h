#pragma once

#include "controller/executor.h"
#include "controller/extender.h"
#include "controller/fabric_reconciler.h"
#include "controller/job_events.h"
#include "controller/job_reconciler.h"
#include "controller/maintenance_reconciler.h"
#include "controller/power_reconciler.h"
#include "controller/soperator_reconciler.h"
#include "controller/webhook.h"
#include "decide/limits/shared_limits.h"
#include "decide/repair/readiness.h"
#include "kube/events.h"
#include "kube/work_queue.h"

namespace farrier::controller {

struct Options {
  std::string ns = "farrier-system";
  TestPodOptions testPods;
  /// The name of this process in Events and in the Lease.
  std::string identity;
  /// Where to post when a person is needed. If it is empty, nothing is posted.
  std::string webhookUrl;
  Features features;
  /// Whether each Node gets the condition that shows its faults, and each job a record and Events.
  bool publishesFaults = true;
  /// The clusters whose workers are drained in Slurm.
  std::vector<SlurmCluster> soperator;
};

/// Makes every decision for the fleet. Destroying it cancels all work in progress, and a new
/// Controller continues from the stored objects.
class Controller {
 public:
  /// If `extender` is not null, the controller keeps it up to date.
  Controller(kube::Client& client, const kube::Dial& dial, const Options& options,
             Extender* extender = nullptr);

  [[nodiscard]] const Store& store() const { return store_; }

 private:
  using Done = kube::WorkQueue::Done;
  /// One turn of a node in the queue: perhaps a confirming read, then perhaps a write.
  struct Turn;

  void touch(const std::string& node);
  void touchAll();
  void hurryChecks();
  void wake(const std::vector<std::string>& nodes);
  io::Handle beginTurn(const std::string& node, Done done);
  void decideAndAct(Turn& turn);
  /// Reads the node's objects from the API server and decides again, or makes the node wait for
  /// that.
  void confirm(Turn& turn);
  void endTurn(Turn& turn, kube::WorkQueue::Outcome outcome);
  void announce(const Resource& resource, const Meta& object, const decide::Notice& notice);
  io::Handle checkFleet(Done done);
  io::Handle checkPolicy(const std::string& name, Done done);
  kube::WorkQueue::Outcome failure(const kube::ApiError& error);

  io::Loop& loop_;
  Time startedAt_ = loop_.now();
  Extender* extender_;
  bool publishesFaults_;
  bool tellsJobs_;
  log::Complaints complaints_;
  kube::EventRecorder events_;
  kube::EventRecorder eventsForJobs_;
  JobEvents jobEvents_;
  decide::SharedLimits limits_;
  decide::RepairReadiness readiness_;
  Store store_;
  ExternalCalls externalCalls_;
  Executor executor_;
  PowerReconciler power_;
  MaintenanceReconciler maintenances_;
  FabricReconciler fabricTests_;
  SoperatorReconciler soperator_;
  /// Unset if jobs are not recorded.
  std::optional<JobReconciler> jobs_;
  std::size_t confirming_ = 0;
  std::deque<std::string> awaitingConfirmation_;
  /// Nodes with a claim whose write failed, but may have been stored. A cache that lags would make
  /// the next decision give up that claim, so their objects are read from the API server first.
  std::set<std::string> unsettled_;
  kube::WorkQueue nodes_;
  kube::WorkQueue policies_;
  kube::WorkQueue fleet_;
  std::optional<Webhook> webhook_;
  io::Handle fleetDue_;
  io::Handle policiesDue_;
};

}  // namespace farrier::controller
