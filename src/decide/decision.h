#pragma once

#include <optional>
#include <variant>

#include "decide/limits/claims.h"
#include "model/gpu_record.h"

namespace farrier::decide {

/// New values by key. An unset one removes the key.
using KeyChanges = std::map<std::string, std::optional<std::string>>;

/// Set the Node's taints, and change Farrier's labels and annotations on it.
struct MarkNode {
  Meta node;
  std::vector<Taint> taints;
  std::string taintedFor;
  OwnMarks own;
  KeyChanges labels;
  KeyChanges annotations;
  /// `withStandIn` sets `standIn`, `keepsCordon` and `cordon`, whichever decision set the rest.
  StandIn standIn = StandIn::None;
  bool keepsCordon = false;
  /// Unset leaves the cordon as it is.
  std::optional<bool> cordon;

  /// Applies this change to a Node in memory, without an API server.
  void applyTo(Node& target) const;
};

/// Set one of Farrier's conditions on the Node, or remove it.
struct SetCondition {
  Meta node;
  std::string type;
  std::optional<NodeCondition> condition;
};

/// Create an object.
template <class T>
struct Create {
  T object;
};

/// Replace an object's status.
template <class T>
struct WriteStatus {
  T object;
};

/// Delete an object.
template <class T>
struct Delete {
  Meta meta;
};

/// Set a GpuNode's orders to its agent, and its fence.
struct WriteOrders {
  Meta gpuNode;
  std::vector<Order> orders;
  bool fenced = false;
};

/// Call a person in a GpuNode's status, and leave the rest of the status as it is stored.
struct FlagUnknownValue {
  Meta gpuNode;
  std::string notUnderstood;
  Reason reason;
};

/// Set a GpuNode's power order, or remove it if `order` is unset.
struct WritePowerOrder {
  Meta gpuNode;
  std::optional<PowerOrder> order;
};

/// Evict pods, with one API call for each.
struct Evict {
  std::vector<Meta> pods;
  std::optional<std::int64_t> graceSeconds;
  /// A pod is deleted if a PodDisruptionBudget forbids its eviction.
  bool overridesBudgets = false;
};

/// Create the pod that runs a GpuTest.
struct StartTestPod {
  GpuTest test;
  GpuResources gpus;
  /// The GPUs to hand to the pod directly, instead of requesting `gpus`.
  std::vector<Gpu> direct;
  /// The vendors whose GPUs the pod claims by DRA, instead of using `gpus` or `direct`.
  std::vector<std::string> claimedVendors;
  /// The fault codes that a policy or a person has said must not take the node out of service.
  std::vector<std::string> ignoredFaults;
  /// The vendor's image that fits the node's driver; empty if there is none.
  std::string vendorImage;
  /// The RuntimeClass of the node's device plugin.
  std::string runtimeClass;
  /// The host's folder with NVIDIA's libraries, for GPUs that are handed over.
  std::string driverFolder;
  /// Something else is using the GPUs, or limits the pod's part of them.
  bool shared = false;
};

/// Move a test's full report from its pod's log to its status, or store why that cannot be.
struct SaveTestReport {
  GpuTest test;
  Meta pod;
  /// On the last try, an unreachable log is stored as a problem. Before that, it is tried again.
  bool lastTry = false;
};

/// Find the node among a BMC's systems. It only reads, and the answer comes later.
struct LookUpBmc {
  std::string address;
  std::string secretName;
  std::string systemUuid;
};

/// Store the status, and only if that succeeds ask the BMC that was last looked up.
struct PowerCycle {
  Remediation sent;
};

/// Check that an Argo WorkflowTemplate exists. The answer comes in a later snapshot.
struct LookUpWorkflowTemplate {
  std::string ns;
  std::string name;
};

/// Create the Argo Workflow for a repair.
struct StartWorkflow {
  Remediation owner;
  Mapping mapping;
  RemediationPolicy rules;
  /// The Node's taints, which the Workflow's pods tolerate.
  std::vector<Taint> nodeTaints;
  /// The taints that the Workflow sets and removes.
  std::vector<Taint> ownTaints;
};

/// Read, suspend or resume a running Argo Workflow.
struct WorkflowRequest {
  enum class Verb : std::uint8_t { Read, ResumeStep, Suspend, Unsuspend };

  Verb verb = Verb::Read;
  WorkflowRun run;
  std::string stepId;
};

/// Delete the Workflow, and then store the status.
struct StopWorkflow {
  Remediation stopped;
};

/// Create the pod of a Maintenance from its PodTemplate.
struct StartWorkPod {
  Remediation owner;
  std::string name;
};

/// Read the object that asks a medik8s remediator to work on the node, after creating
/// it if `create` is set and there is none.
struct RemediatorRequest {
  Remediation owner;
  bool create = false;
};

/// Delete that object, and then store the status.
struct StopRemediator {
  Remediation stopped;
  std::string uid;
};

/// Create a ReportMonth, or replace it if it has a uid.
struct WriteReportMonth {
  ReportMonth month;
};

/// Merge `news` into the GpuRecords, which no cache holds, and then store the node's status with
/// the repairs that its GPUs have had elsewhere.
struct UpdateGpuRecords {
  std::vector<GpuHistory> news;
  /// A test to add to the GpuRecords, once its full report has been read.
  std::optional<GpuTest> test;
  GpuNode then;
};

/// Everything that a decision can ask the controller to do.
using Effect =
    std::variant<MarkNode, SetCondition, WriteOrders, FlagUnknownValue, WritePowerOrder, Evict,
                 StartTestPod, SaveTestReport, LookUpBmc, PowerCycle, LookUpWorkflowTemplate,
                 StartWorkflow, WorkflowRequest, StopWorkflow, StartWorkPod, RemediatorRequest,
                 StopRemediator, WriteReportMonth, UpdateGpuRecords, Create<GpuNode>,
                 Create<Remediation>, Create<GpuTest>, Create<FabricTest>, WriteStatus<GpuNode>,
                 WriteStatus<Remediation>, WriteStatus<GpuTest>, Delete<GpuNode>,
                 Delete<NodeReport>, Delete<Remediation>, Delete<GpuTest>, Delete<Pod>,
                 Delete<Node>, Delete<ReportMonth>>;

/// An Event about the node, which is sent once the effect has succeeded.
struct Notice {
  bool warning = false;
  std::string reason;
  std::string note;
  /// The node then waits for a person, who is told by an alert and by the webhook.
  bool needsPerson = false;
};

inline Notice callPerson(std::string reason, std::string note) {
  return {true, std::move(reason), std::move(note), true};
}

/// What to do next about one node: at most one effect. The next decision starts from what that
/// effect stored, so a crash between two decisions needs no recovery.
struct Decision {
  std::optional<Effect> effect;
  std::optional<Notice> notice;
  /// When to decide again even if nothing changes.
  std::optional<Time> wakeAt;
  /// The effect must not rest on a stale cache. The controller first reads the node's objects from
  /// the API server, and decides again.
  bool needsConfirmation = false;
  Claims claims;

  void wakeBy(std::optional<Time> time) {
    if (time && (!wakeAt || *time < *wakeAt)) wakeAt = time;
  }
};

inline Decision onceConfirmed(Decision decision) {
  decision.needsConfirmation = true;
  return decision;
}

/// Stores a new status in the node's GpuNode, and claims the test slot or partner that it takes.
inline Decision storeStatus(const Snapshot& snapshot, GpuNodeStatus status,
                            std::optional<Notice> notice = {}) {
  Claims claims{.test = testClaimFor(snapshot, status)};
  const GpuNode& stored = *snapshot.gpuNode;
  return {.effect = WriteStatus<GpuNode>{{stored.meta, stored.spec, std::move(status)}},
          .notice = std::move(notice),
          .claims = std::move(claims)};
}

}  // namespace farrier::decide
