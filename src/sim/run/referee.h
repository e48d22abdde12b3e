#pragma once

#include "sim/run/server.h"

namespace farrier::sim {

/// Checks every write and every remedy against the safety rules. It shares no code with the
/// decisions that it checks, and it reads the cluster's true state, not a cache.
class Referee {
 public:
  Referee(Cluster& cluster, const std::deque<Server>& servers);

  void onRemedy(const Server& server, RemedyKind rung, const std::vector<std::size_t>& gpus);
  void onTestPassed(const Server& server) { nodes_[server.name].passedAt = cluster_.time.now(); }
  /// Call this just before a network partition cuts the server off, or lets it back.
  void onCutOff(const Server& server, bool isCutOff);
  /// The nodes that someone other than Farrier has cordoned.
  [[nodiscard]] std::set<std::string> cordonedByOthers() const;
  /// Call this just before etcd is restored, with what `cordonedByOthers` returned at the backup.
  void onRestore(const std::set<std::string>& cordonedByOthers);

  /// Why some node is not yet back in service, or some work still runs; empty if the fleet has
  /// settled.
  [[nodiscard]] std::string whyUnsettled() const;

  /// The first rule that was broken, and how; empty if none was.
  [[nodiscard]] const std::string& broken() const { return broken_; }
  /// How often each kind of thing was done, to show what the seeds have exercised.
  [[nodiscard]] const std::map<std::string, std::int64_t>& counts() const { return counts_; }
  void count(const std::string& what) { ++counts_[what]; }
  void require(bool ok, int rule, const std::string& node, std::string_view otherwise);

 private:
  /// No job may be evicted for a port that has been down for less than this.
  static constexpr Duration kLongPortOutage = 10min;

  /// How old the facts behind an eviction or a remedy may be. Both follow a read that bypasses the
  /// caches, so they are allowed only the time that their requests can take. A taint is decided
  /// from the caches, and is allowed kMaxCacheLag.
  static constexpr Duration kMaxReadLag = 20s;

  static constexpr std::size_t kPermissions = 4;

  struct Attempt {
    Time time;
    std::string remediation;
    RemedyKind rung = RemedyKind::None;
    std::vector<std::size_t> gpus;
    /// It counts towards no recoveryPolicy.
    bool isExempt = false;
  };
  /// When each condition was last true. The rules allow for lag, because a program cannot know what
  /// has only just changed.
  struct History {
    Time permittedAt;
    /// When each condition in `permissionsFor` was last true.
    std::array<Time, kPermissions> grantedAt;
    Time taintedAt;
    Time conditionAt;
    Time orderedAt;
    Time releaseAskedAt;
    /// When a repair whose only cause was a port last reached the step Release.
    Time portReleaseAt;
    Time taintBeganAt;
    Time passedAt;
    std::vector<Attempt> attempts;
    bool cordonedByOthers = false;
    /// When its hardware was last defective, or its port had been down for long.
    Time defectiveAt;
    /// When its NodeReport last matched the server, and when its GpuNode last matched the
    /// NodeReport.
    Time noticedAt;
    Time followedAt;
    /// When a person last dismissed its faults. A restore of etcd does not undo this.
    Time dismissedAt;
    /// When its GpuNode last had a value from a newer version of Farrier.
    Time frozenAt;
    /// When its test was last not blocked by a job that arrived after the taint.
    Time testableAt;
    /// The Remediation that last evicted a pod that keeps returning, and how often it has done so.
    std::pair<std::string, std::int64_t> returningPodEvictions;
    /// The repairs that have evicted a job since a person was last involved, and when they did.
    std::map<std::string, Time> drains;
    /// When it last had a turn in a Maintenance that may go on, or a cloud's notice.
    Time workAt;
    Time mayDrainAt;
    Time notReadyAt;
    /// When planned work that had done nothing to the node last reached the step Release.
    Time needlessReleaseAt;
    /// When its planned work last went further than a drain.
    Time workedOnAt;
    /// Set while a partition cuts it off, if it was Ready until then.
    std::optional<Time> cutOffAt;
  };
  struct Roll {
    /// When it was last neither paused nor cancelled.
    Time runningAt;
    /// When each job first lost a pod to it.
    std::map<std::string, Time> interrupted;
    std::set<std::string> worked;
    std::vector<Time> failures;
  };

  /// The number of nodes that `share` allows in a pool of `nodes`.
  static std::int64_t limitOf(Share share, std::size_t nodes, std::int64_t atLeast);
  static bool isWorkload(const Pod& pod);
  static bool isOnlyForPort(const Remediation& repair);

  void onWrite(const sandbox::ApiServer::Change& change, std::string_view writer,
               std::string_view subresource);
  void observe();
  void checkPeriodically();
  void countCosts();
  void checkCostOf(const Pod& evicted);
  void checkNoticed(const Server& server);
  void checkLateJobs(const Node& node);
  void checkGpuNode(const sandbox::ApiServer::Change& change, std::string_view writer);
  void checkNode(const Node& before, const Node& after, JsonView beforeJson, JsonView afterJson);
  void noteCordon(const sandbox::ApiServer::Change& change);
  void checkCordon(const Node& before, const Node& after);
  void checkTaint(const Node& node);
  void checkUntaint(const Node& node);
  void checkEviction(const Pod& pod, std::string_view subresource);
  void checkRepair(const Remediation* before, const Remediation& after);
  void checkEvidence(const RemediationStatus& before, const Remediation& after);
  void checkSlots(const Remediation& repair);
  void checkLateBinding(const Pod& pod);
  void checkDrained(const Server& server, RemedyKind rung, const std::vector<std::size_t>& gpus);
  void checkOnlyOnce(const Server& server, RemedyKind rung, const std::string& id);
  void checkAttempts(const std::string& node, Attempt attempt);
  void observeWork();
  void checkWorkEviction(const Pod& pod, const Remediation& repair);
  void checkWork(const RemediationStatus& before, const Remediation& after);
  void checkWorkLimits(const Remediation& repair, const Maintenance& maintenance);
  void checkOrder(const RemediationStatus& before, const Remediation& after);
  void checkRequests(const sandbox::ApiServer::Change& change);
  void checkRequest(const std::string& name, RemedyKind rung);
  void checkOutOfService(const Node& before, const Node& after);
  [[nodiscard]] bool isBehindPartition(const std::string& name) const;
  [[nodiscard]] std::string whyWorkIsUnsettled() const;
  [[nodiscard]] bool within(Time last, Duration lag) const {
    return cluster_.time.now() - last <= lag;
  }
  /// What the policy, the GpuNode, the FleetState and the Node each allow.
  [[nodiscard]] std::array<bool, kPermissions> permissionsFor(const Node& node) const;
  [[nodiscard]] bool mayAct(const Node& node) const;
  void observePermissions(const Node& node);
  /// When each of the node's faults and conditions that call for repair began.
  [[nodiscard]] std::multimap<Time, std::string> faultsOn(const Node& node) const;
  /// After a failed test, a repair may begin with no fault. CheckReferee checks that the failure
  /// was real.
  [[nodiscard]] bool hasFailedItsTests(const std::string& node) const;
  [[nodiscard]] bool isStorm() const;
  [[nodiscard]] bool isBlamed(const Node& node) const;

  Cluster& cluster_;
  const std::deque<Server>& servers_;
  /// The policy's repair settings. They are kept while the policy is deleted or invalid.
  RemediationPolicy rules_;
  std::map<std::string, History> nodes_;
  /// By the uid of the Maintenance.
  std::map<std::string, Roll> rolls_;
  /// When each replacement was asked for, by the uid of its Remediation.
  std::map<std::string, Time> replacements_;
  /// When each remedy was carried out, by the id of its order.
  std::map<std::string, Time> carriedOutAt_;
  /// The times of the conditions that were true after the last write. The next write or remedy sets
  /// them to now.
  std::vector<Time*> ongoing_;
  Time noStormAt_;
  Time restoredAt_;
  /// A person has deleted a GpuNode, and with it the record of its replacements.
  bool hasLostGpuNodes_ = false;
  std::set<std::string> runningWorkflows_;
  std::map<std::string, std::int64_t> counts_;
  std::string broken_;
};

}  // namespace farrier::sim
