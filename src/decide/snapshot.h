#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/daemon_set.h"
#include "model/fabric_test.h"
#include "model/fleet_policy.h"
#include "model/fleet_state.h"
#include "model/gpu_test.h"
#include "model/maintenance.h"
#include "model/node.h"
#include "model/node_report.h"
#include "model/pod.h"
#include "model/remediation.h"
#include "model/report_month.h"

namespace farrier::decide {

/// How much of its pool's limits the other nodes use, as one node sees it.
struct OtherNodesUsage {
  std::int64_t size = 0;
  std::int64_t othersTainted = 0;
  std::int64_t othersInRepair = 0;
  /// This is set only for a node that has a fault or still needs a remedy, so others can return.
  bool breakerTripped = false;
  /// The rack or other domain that has no room, in words; empty if there is none.
  std::string fullDomain;
  /// For each job that this node knows, the other nodes on which it lately hung a GPU.
  std::map<std::string, std::int64_t> othersHung;
  /// The breaker has tripped, and the node has a fault or an open repair.
  bool inStorm = false;
  /// The other repairs that wait for a slot, and so go before planned work.
  std::int64_t repairsWaiting = 0;
  /// The node is not Ready, and the cause may be one that it shares, such as a network partition.
  bool downWithOthers = false;
};

/// What the fleet's replacements mean for one node.
struct ReplacementFacts {
  /// Set while the policy's maxPerDay is used up.
  std::optional<Time> nextAllowedAt;
  /// The Remediation whose replacement this Node is taken to be; empty if there is none.
  std::string replaces;
  /// The serials of the node's GPUs that failed in a machine that was then replaced.
  std::vector<std::string> returnedGpus;
  /// A new GPU node has joined in place of the one that this node's latest repair replaced.
  bool hasSuccessor = false;
};

/// A node that a FabricTest of intake or of idle checks can include.
struct FabricPeer {
  std::string name;
  /// Only nodes of one kind are tested together.
  std::string kind;
  std::vector<std::string> rails;
  std::string rack;
  bool isProven = false;
  /// What the node does next depends on its peers.
  bool waits = false;

  bool operator==(const FabricPeer&) const = default;
};

/// Whether a node may start a test now, and with which other nodes.
struct TestAvailability {
  /// The node is next in the queue for a burn-in or an idle check, and a slot is free.
  bool hasSlot = false;
  /// The rest is set only for a node that waits for its peers.
  std::vector<const FabricPeer*> peers;
  /// How many nodes in the same policy's intake have not reached the fabric tests yet.
  std::int64_t partnersToCome = 0;
  /// The peers have a FabricTest, or some of them have yet to take its result.
  bool isFabricBusy = false;
};

/// Why a node's jobs suggest that it should be tested.
struct Suspicion {
  /// When the latest evidence came.
  Time since;
  std::string why;

  bool operator==(const Suspicion&) const = default;
};

/// A pending GPU job that could use this node.
struct PendingJob {
  /// "pod default/train-0".
  std::string name;
  /// From this time the job counts as blocked. Before it, the scheduler may still place it
  /// elsewhere.
  Time blockedFrom;
};

/// The last try at evicting a pod, or at creating one for a test.
struct PodRequestResult {
  Time time;
  /// Empty if it was accepted.
  std::string refusal;
};

/// The result of the last request to a BMC or to Argo.
struct ExternalCallResult {
  enum class Answer : std::uint8_t { Pending, Yes, NotNow, Never };

  Answer answer = Answer::Pending;
  Time time;
  /// Why the answer is NotNow or Never.
  std::string message;
  /// For a BMC that has found the node, its PowerState and its LastResetTime.
  bool isOff = false;
  std::string lastResetTime;
};

/// The object that was made from a medik8s template, as it was last read.
struct RemediatorState {
  Time time;
  /// Why it could not be read or created. The rest is then unknown.
  std::string error;
  /// Empty if there is no such object.
  std::string uid;
  /// Another tool has made an object of the same name.
  bool isForeign = false;
  bool succeeded = false;
  std::string failure;
};

/// An Argo Workflow as it was last read.
struct WorkflowState {
  Time time;
  /// Why it could not be read or written. The rest is then unknown.
  std::string error;
  bool missing = false;
  /// Empty until Argo's controller has seen it.
  std::string phase;
  std::string message;
  /// The id of a suspend step that waits.
  std::string waitingStep;
  bool suspendedByFarrier = false;
};

/// The answers that a repair has had from a BMC, Argo and medik8s. They are kept only in memory, so
/// a new controller asks again.
struct ExternalResults {
  std::optional<ExternalCallResult> bmc;
  std::optional<ExternalCallResult> powerCycle;
  std::optional<ExternalCallResult> workflowTemplate;
  std::optional<WorkflowState> workflow;
  std::optional<RemediatorState> remediator;
};

struct NodePowerState;

/// Everything that a decision about one node may read. A pointer is null if there is no such
/// object.
struct Snapshot {
  std::string name;
  const Node* node = nullptr;
  const NodeReport* report = nullptr;
  const GpuNode* gpuNode = nullptr;
  const FleetPolicy* policy = nullptr;
  /// Oldest first.
  std::vector<const Remediation*> remediations;
  std::vector<const GpuTest*> tests;
  std::vector<const Pod*> pods;
  /// By the uid of the pod or the test.
  std::map<std::string, PodRequestResult> attempts;
  OtherNodesUsage pool;
  std::string ownNamespace;
  const FleetState* fleet = nullptr;
  ExternalResults external;
  TestAvailability testAvailability;
  std::optional<PendingJob> waiting;
  /// The FabricTests that name the node, by name.
  std::vector<const FabricTest*> fabricTests;
  const Suspicion* suspicion = nullptr;
  /// When this controller began to decide. A job may have come and gone unseen before that.
  Time watchedSince;
  /// Null if no policy or power budget covers the node's power.
  const NodePowerState* power = nullptr;
  /// All of the cluster's DaemonSets, by namespace and name.
  const std::map<std::string, DaemonSet>* daemonSets = nullptr;
  /// False in `farrier plan`. The fault condition is a write to every node, which only other tools
  /// read and a plan does not show.
  bool publishesFaults = true;
  /// The Maintenance in which the node has a turn.
  const Maintenance* maintenance = nullptr;
  ReplacementFacts replacements;
  /// All of the ReportMonths, by name. If this is null, no figures are kept.
  const std::map<std::string, ReportMonth>* reportMonths = nullptr;

  [[nodiscard]] const Intake* openIntake() const {
    return gpuNode == nullptr ? nullptr : gpuNode->status.openIntake();
  }
  [[nodiscard]] const IdleCheck* idleCheck() const {
    return gpuNode != nullptr && gpuNode->status.idleCheck ? &*gpuNode->status.idleCheck : nullptr;
  }
  [[nodiscard]] const GpuTest* test(std::string_view testName) const {
    const auto found = std::ranges::find(
        tests, testName, [](const GpuTest* each) -> std::string_view { return each->meta.name; });
    return found == tests.end() ? nullptr : *found;
  }
  [[nodiscard]] const FabricTest* fabricTest(std::string_view testName) const {
    const auto found = std::ranges::find_if(
        fabricTests, [&](const FabricTest* each) { return each->meta.name == testName; });
    return found == fabricTests.end() ? nullptr : *found;
  }
  [[nodiscard]] const Pod* podOf(const GpuTest& owner) const {
    const auto found = std::ranges::find_if(pods, [&](const Pod* pod) {
      return pod->test && isOwn(*pod) && pod->test->testUid == owner.meta.uid;
    });
    return found == pods.end() ? nullptr : *found;
  }
  /// Its time is long past if there has been no attempt.
  [[nodiscard]] PodRequestResult lastAttempt(const std::string& uid) const {
    const auto found = attempts.find(uid);
    return found == attempts.end() ? PodRequestResult() : found->second;
  }
  /// The person's request that has yet to be acted on.
  [[nodiscard]] std::optional<IntakeAction> request() const {
    if (gpuNode == nullptr || !gpuNode->spec.request) return std::nullopt;
    const NodeRequest& asked = *gpuNode->spec.request;
    return asked.number > gpuNode->status.answered ? std::optional(asked.action) : std::nullopt;
  }

  [[nodiscard]] const Remediation* latestRemediation() const {
    return remediations.empty() ? nullptr : remediations.back();
  }
  [[nodiscard]] const Remediation* openRemediation() const {
    const Remediation* latest = latestRemediation();
    return latest != nullptr && latest->status.isOpen() ? latest : nullptr;
  }
  [[nodiscard]] bool isQuarantined() const {
    return gpuNode != nullptr && gpuNode->status.isQuarantined();
  }
  [[nodiscard]] bool isHeld() const { return gpuNode != nullptr && gpuNode->spec.hold; }
  /// The GpuNode remembers an upgrade for a while after the Node has stopped showing it.
  [[nodiscard]] bool isInDriverUpgrade() const {
    return node != nullptr &&
           (node->isInDriverUpgrade() || (gpuNode != nullptr && gpuNode->status.driverUpgrade));
  }
  /// Whether a person has asked for the present repair or quarantine to end.
  [[nodiscard]] bool isReleased() const {
    if (gpuNode == nullptr || gpuNode->spec.release.empty()) return false;
    if (const Remediation* open = openRemediation())
      return open->meta.name == gpuNode->spec.release;
    return isQuarantined() && gpuNode->status.remediation == gpuNode->spec.release;
  }
  [[nodiscard]] bool isGpuNode() const {
    return node != nullptr &&
           (node->advertisesGpus() || (report != nullptr && !report->status.gpus.empty()));
  }
  [[nodiscard]] bool isOwn(const Pod& pod) const {
    return pod.labelledFarrier && pod.meta.ns == ownNamespace;
  }
  /// Corrects for clock skew a time that the node's kubelet or one of its detectors wrote.
  [[nodiscard]] Time onClusterClock(Time onNode) const {
    const auto skew = report == nullptr ? std::nullopt : report->status.clockSkewSeconds;
    return onNode - std::chrono::seconds(skew.value_or(0));
  }
  /// The most GPUs that the node has had.
  [[nodiscard]] std::int64_t installedGpus() const {
    return std::max(gpuNode == nullptr ? 0 : gpuNode->status.gpus,
                    report == nullptr ? 0 : std::ssize(report->status.gpus));
  }
  /// How many of the installed GPUs a test must see.
  [[nodiscard]] std::int64_t expectedGpus() const {
    if (report == nullptr) return installedGpus();
    return installedGpus() - std::ssize(report->status.gpus) + report->status.testableGpus();
  }
};

}  // namespace farrier::decide
