#pragma once

#include "cli/cluster.h"
#include "controller/test_pod.h"
#include "model/daemon_set.h"
#include "model/fleet_policy.h"
#include "model/pod.h"
#include "model/power_budget.h"

/// What `doctor` and `init` read from a cluster. They write nothing.
namespace farrier::cli {

/// A Node, with the extra fields that only `doctor` and `init` need.
struct SeenNode : Node {
  /// Each with its reason and message.
  std::vector<NodeCondition> allConditions;
  std::string architecture;
  /// Who cordoned it, as the field's manager, and when.
  std::string cordonedBy;
  std::optional<Time> cordonedAt;
  /// From its labels, its ResourceSlices or its agent. Empty or 0 where none says.
  std::string vendor;
  std::string model;
  std::string driver;
  std::int64_t gpus = 0;
  /// The GPUs that it offers by DRA, and those of them that are tainted.
  std::int64_t sliceGpus = 0;
  std::vector<std::string> taintedDevices;
  std::vector<Nic> nics;
  bool hasGpus = false;
};

struct SeenPod : Pod {
  GpuResources gpus;
  std::string schedulerMessage;
  /// From app.kubernetes.io/name.
  std::string app;
};

/// Farrier's part of the cluster. What is unset could not be read.
struct Installation {
  std::vector<std::string> missingCrds;
  /// By CRD, the fields that it lacks.
  std::map<std::string, std::vector<std::string>> oldCrds;
  /// By service account.
  std::map<std::string, std::vector<std::string>> missingRights;
  std::optional<std::map<std::string, NodeReport>> reports;
  std::optional<std::map<std::string, GpuNode>> gpuNodes;
  std::optional<std::map<std::string, FleetPolicy>> policies;
  std::vector<PowerBudget> budgets;
  FleetState fleet;
  std::optional<Time> leaseRenewedAt;
  std::vector<GpuTest> tests;
  /// Read from the controller's flags.
  controller::TestPodOptions testPods;
  bool drainsSoperator = false;
};

struct Survey {
  Time now;
  /// Such as v1.34.3.
  std::string version;
  /// The namespace that Farrier is installed in, or would be installed in.
  std::string ns;
  /// That namespace's enforced Pod Security level.
  std::string podSecurity;
  /// Every node that `-l` selects, with or without GPUs. Unset if the Nodes could not be read.
  std::optional<std::vector<SeenNode>> nodes;
  bool isNarrowed = false;
  bool sawSlices = false;
  std::optional<std::vector<SeenPod>> pods;
  std::optional<std::map<std::string, DaemonSet>> daemonSets;
  /// KMM's Modules for amdgpu that would unload it under AMD's own taint.
  std::vector<std::string> intolerantModules;
  /// The permissions that an installation needs and the caller lacks.
  std::vector<std::string> deniedToInstall;
  /// Unset if Farrier is not installed.
  std::optional<Installation> farrier;
  /// What could not be read, and why.
  std::vector<std::pair<std::string, std::string>> unseen;

  [[nodiscard]] std::vector<const SeenNode*> gpuNodes() const;
};

SeenNode seeNode(JsonView json);
SeenPod seePod(JsonView json);
/// Adds the GPUs of a ResourceSlice, of any API version, to the node that it names.
void addSlice(JsonView slice, SeenNode& node);

/// The nodes, and Farrier's objects. It fails only if the API server gives no answer at all.
Result<Survey> surveyNodes(const Context& context);
/// Adds the pods, and what is needed to check that Farrier can be installed or can run.
void surveyTheRest(const Context& context, Survey& survey);

}  // namespace farrier::cli
