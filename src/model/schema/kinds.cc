// What each CRD says about its kind as a whole. The fields are declared in model/wire, except for
// the specs of a FleetPolicy, a Maintenance and a PowerBudget, whose readers declare them.
#include "model/schema/kinds.h"

#include "base/text.h"
#include "model/schema/describe.h"
#include "model/wire/fabric.h"
#include "model/wire/fleet.h"
#include "model/wire/job.h"
#include "model/wire/maintenance.h"
#include "model/wire/remediation.h"
#include "model/wire/report_month.h"
#include "model/wire/usage.h"

namespace farrier {
namespace {

using namespace codec::limits;

struct PrinterColumn {
  const char* name;
  const char* type;
  const char* jsonPath;
  /// kubectl shows the column only with `-o wide`.
  bool isWide = false;
};

constexpr PrinterColumn kAgeColumn{"Age", "date", ".metadata.creationTimestamp"};
constexpr PrinterColumn kReasonColumn{"Reason", "string", ".status.reason"};

class CrdBuilder {
 public:
  CrdBuilder(const Resource& resource, const char* description) : resource_(resource) {
    Json& schema = version_["schema"]["openAPIV3Schema"];
    schema["description"] = description;
    Schema(schema["properties"]["apiVersion"]).setType("string");
    Schema(schema["properties"]["kind"]).setType("string");
    Schema(schema["properties"]["metadata"]).setType("object");
  }

  Schema root() { return Schema(version_["schema"]["openAPIV3Schema"]); }

  template <class T>
  Schema addPart(const char* key, const char* description, Schema::Limits limits = {}) {
    const Schema part = root().property(key, description, limits);
    codec::describe<T>(part);
    return part;
  }

  template <class T>
  Schema addStatusSubresource() {
    version_["subresources"]["status"] = Json::object();
    return addPart<T>("status", "The present state. The controller writes it.");
  }

  void makeSelectable(const char* jsonPath) {
    version_["selectableFields"].emplace_back()["jsonPath"] = jsonPath;
  }

  Json finish(std::initializer_list<PrinterColumn> columns) {
    root().finish();
    for (const auto& [name, type, jsonPath, isWide] : columns) {
      Json column{{"name", name}, {"type", type}, {"jsonPath", jsonPath}};
      if (isWide) column["priority"] = 1;
      version_["additionalPrinterColumns"].push_back(std::move(column));
    }
    version_["name"] = split(resource_.apiVersion, '/').back();
    version_["served"] = true;
    version_["storage"] = true;

    Json crd{{"apiVersion", "apiextensions.k8s.io/v1"}, {"kind", "CustomResourceDefinition"}};
    crd["metadata"]["name"] = resource_.fullName();
    Json& spec = crd["spec"];
    spec["group"] = resource_.group();
    spec["scope"] = "Cluster";
    spec["names"] = {{"kind", resource_.kind},
                     {"plural", resource_.plural},
                     {"singular", lowercase(resource_.kind)}};
    // A fleet has thousands of records, which would swamp `kubectl get farrier`.
    if (resource_.kind != GpuRecord::kResource.kind && resource_.kind != JobRecord::kResource.kind)
      spec["names"]["categories"].push_back("farrier");
    spec["versions"].push_back(std::move(version_));
    return crd;
  }

 private:
  Resource resource_;
  Json version_;
};

Json fabricTestCrd() {
  CrdBuilder crd(FabricTest::kResource,
                 "A test of the network between nodes, which finds the node, rail or switch that "
                 "is at fault. It evicts no pod, and gives way to jobs.");
  crd.addPart<FabricTestSpec>(
      "spec", "What to test. The controller or a person writes it, and it cannot be changed.",
      {required, rule("self == oldSelf", "cannot be changed; create another FabricTest"),
       rule("(has(self.recipe) && self.recipe == 'perftest') ? has(self.rails) && "
            "size(self.rails) > 0 : !has(self.rails) && !has(self.arguments)",
            "the recipe perftest needs rails, and only it takes rails or arguments")});
  crd.addStatusSubresource<FabricTestStatus>();
  return crd.finish({{"Recipe", "string", ".spec.recipe"},
                     {"Phase", "string", ".status.phase"},
                     {"Verdict", "string", ".status.verdict"},
                     kAgeColumn,
                     kReasonColumn});
}

Json fleetPolicyCrd() {
  CrdBuilder crd(
      FleetPolicy::kResource,
      "What Farrier may do to the GPU nodes that the policy selects. If several policies select a "
      "node, the one with the highest priority applies, and then the first by name.");
  Field::describeWith(
      readFleetPolicy,
      crd.root().property("spec",
                          "The nodes that the policy selects, and what Farrier may do to them.",
                          {storesDefault}));
  crd.addStatusSubresource<FleetPolicyStatus>();
  return crd.finish(
      {{"Mode", "string", ".spec.mode"},
       {"Repairs", "boolean", ".spec.remediation.enable"},
       {"Priority", "integer", ".spec.priority"},
       {"Valid", "string", R"(.status.conditions[?(@.type=="Valid")].status)"},
       {"CanRepair", "string", R"(.status.conditions[?(@.type=="CanRepair")].status)"},
       {"Obstacle", "string", R"(.status.conditions[?(@.type=="CanRepair")].reason)"},
       kAgeColumn,
       {"Problem", "string", R"(.status.conditions[?(@.type=="Valid")].message)"}});
}

Json fleetStateCrd() {
  CrdBuilder crd(FleetState::kResource,
                 "The pause and the tripped breakers of the whole fleet. There is one FleetState, "
                 "named fleet. Do not keep it in Git.");
  crd.root().add(
      {rule("self.metadata.name == 'fleet'", "there is one FleetState, and its name is fleet")});
  crd.addPart<FleetStateSpec>("spec", "A person's instructions for the whole fleet.");
  crd.addStatusSubresource<FleetStateStatus>();
  return crd.finish(
      {{"Pause", "string", ".spec.pause"}, {"Tripped", "string", ".status.breakers[*].policy"}});
}

Json gpuNodeCrd() {
  CrdBuilder crd(GpuNode::kResource,
                 "The state that the controller keeps for one GPU node. It has the Node's name, "
                 "and stays for a time after the Node is deleted.");
  crd.addPart<GpuNodeSpec>("spec",
                           "Instructions for the node. The controller writes orders, fenced and "
                           "power. A person writes the other fields.");
  crd.addStatusSubresource<GpuNodeStatus>();
  return crd.finish({{"Phase", "string", ".status.phase"},
                     {"GPUs", "integer", ".status.gpus"},
                     {"Policy", "string", ".status.policy"},
                     {"Remediation", "string", ".status.remediation", true},
                     kAgeColumn,
                     kReasonColumn});
}

Json gpuRecordCrd() {
  CrdBuilder crd(
      GpuRecord::kResource,
      "The history of one GPU, on every node that it has been in. Farrier never deletes it.");
  crd.addPart<GpuHistory>("status",
                          "The history. The controller writes it, and importing a certificate adds "
                          "to it. Each list has its oldest entry first.");
  return crd.finish({{"Serial", "string", ".status.serial"},
                     {"Model", "string", ".status.model"},
                     {"Node", "string", ".status.placements[-1:].node"},
                     {"Last test", "string", ".status.tests[-1:].verdict"},
                     kAgeColumn});
}

Json gpuTestCrd() {
  CrdBuilder crd(GpuTest::kResource,
                 "One run of farrier-burn on all of a node's GPUs, in one pod. The test waits "
                 "until the GPUs are free, and evicts no pod.");
  crd.root().add({rule("size(self.metadata.name) <= 63",
                       "the name labels a pod, so it may have at most 63 characters")});
  crd.addPart<GpuTestSpec>(
      "spec", "What to test. The controller or a person writes it, and it cannot be changed.",
      {required, rule("self == oldSelf", "cannot be changed; create another GpuTest"),
       rule(fmt::format("self.framework != 'builtin' || has(self.recipeYaml) || has(self.seat) || "
                        "self.recipe in [{}]",
                        quotedRecipeNames()),
            "must be quick, basic, standard, burnin-4h, burnin-12h or burnin-24h", ".recipe"),
       rule("!has(self.gpus) || (self.framework == 'builtin' && !has(self.image))",
            "makes a privileged pod, which runs no image or tool of a test's choosing", ".gpus"),
       rule("self.framework != 'builtin' || !(has(self.arguments) || has(self.minBandwidth))",
            "arguments and minBandwidth are for a vendor's tool; give a framework")});
  // The report is not a member of GpuTestStatus, so that no cache holds its text.
  crd.addStatusSubresource<GpuTestStatus>()
      .property("report", "The full report as JSON, from the pod's log. `farrier report` shows it.")
      .setType("string");
  crd.makeSelectable(".spec.nodeName");
  return crd.finish({{"Node", "string", ".spec.nodeName"},
                     {"Recipe", "string", ".spec.recipe"},
                     {"Phase", "string", ".status.phase"},
                     {"Verdict", "string", ".status.verdict"},
                     kAgeColumn,
                     kReasonColumn});
}

Json jobRecordCrd() {
  CrdBuilder crd(JobRecord::kResource,
                 "What happened to one job on its nodes, for `farrier explain job/NAME`. The "
                 "controller deletes it 14 days after the job has ended.");
  crd.addPart<JobRecordStatus>("status", "The record. The controller writes it.");
  crd.makeSelectable(".status.name");
  return crd.finish({{"Namespace", "string", ".status.namespace"},
                     {"Job", "string", ".status.name"},
                     {"Ended", "date", ".status.endedAt"},
                     kAgeColumn,
                     kReasonColumn});
}

Json maintenanceCrd() {
  CrdBuilder crd(Maintenance::kResource,
                 "Planned work on a set of nodes. Each node in turn is kept from new work, "
                 "drained, worked on, tested and returned. Farrier never deletes it.");
  crd.root().add({rule("size(self.metadata.name) <= 63",
                       "the name labels a pod, so it may have at most 63 characters")});
  Field::describeWith(
      readMaintenance,
      crd.root().property("spec", "The nodes, the work, and its limits.",
                          {required, rule("has(self.nodeSelector) != has(self.nodeNames)",
                                          "give either nodeSelector or nodeNames")}));
  crd.addStatusSubresource<MaintenanceStatus>();
  return crd.finish({{"Action", "string", ".spec.action"},
                     {"Phase", "string", ".status.phase"},
                     {"Done", "integer", ".status.done"},
                     {"Nodes", "integer", ".status.nodes"},
                     kAgeColumn,
                     kReasonColumn});
}

Json nodeReportCrd() {
  CrdBuilder crd(NodeReport::kResource,
                 "What the agent sees on one node. It has the node's name, and only that node's "
                 "agent writes it.");
  const Schema status =
      crd.addPart<NodeReportStatus>("status",
                                    "The report. It is not a subresource, so that one write can "
                                    "create the object and report a fault.");
  // These two are not members of NodeReportStatus, so that the controller does not cache them.
  status
      .property("memory",
                "A copy of the agent's state file, which the agent reads if the file is lost.",
                {atomicMap, anyContent})
      .setType("object");
  codec::describe<Usage>(status.property("usage",
                                         "What the GPUs were doing when the report was sent. "
                                         "Farrier only shows this, and decides nothing from it.",
                                         {atomicMap}));
  return crd.finish({{"Model", "string", ".status.gpus[0].model"},
                     {"First Fault", "string", ".status.faults[0].code"},
                     {"Blind Spot", "string", ".status.blindSpots[0]"},
                     {"Updated", "date", ".status.updatedAt"},
                     {"Boot", "string", ".status.bootId", true},
                     {"Agent", "string", ".status.agentVersion", true}});
}

Json powerBudgetCrd() {
  CrdBuilder crd(PowerBudget::kResource,
                 "The watts that a set of nodes may draw together, always or for a time. The set "
                 "can be a rack, a row or the cluster. Budgets may overlap.");
  Field::describeWith(
      readPowerBudget,
      crd.root().property(
          "spec", "The limit, and the nodes and the time that it applies to.",
          {required, rule("!has(self.from) || !has(self.until) || self.from < self.until",
                          "until must be after from")}));
  crd.addStatusSubresource<PowerBudgetStatus>();
  return crd.finish({{"Watts", "number", ".spec.watts"},
                     {"State", "string", ".status.state"},
                     {"Nodes", "integer", ".status.nodes"},
                     {"Limit", "number", ".status.limitWatts"},
                     kAgeColumn,
                     kReasonColumn});
}

Json remediationCrd() {
  CrdBuilder crd(Remediation::kResource,
                 "One repair of one node, or its planned work, with the causes, steps and "
                 "outcome. The controller creates it, and deletes it after the policy's ttl.");
  crd.addPart<RemediationSpec>("spec",
                               "The node to repair, and a person's instructions. A person writes "
                               "only approved, resumed and aborted.",
                               {required});
  crd.addStatusSubresource<RemediationStatus>();
  crd.makeSelectable(".spec.nodeName");
  return crd.finish({{"Node", "string", ".spec.nodeName"},
                     {"Phase", "string", ".status.phase"},
                     {"Cause", "string", ".status.causes[0].title"},
                     {"Step", "string", ".status.step", true},
                     {"Deadline", "string", ".status.deadline", true},
                     kAgeColumn,
                     kReasonColumn});
}

Json reportMonthCrd() {
  CrdBuilder crd(ReportMonth::kResource,
                 "One month's figures for `farrier report`, from nodes that have been deleted and "
                 "from older outages. The controller deletes it after 14 months.");
  crd.addPart<ReportMonthStatus>("status", "The figures. The controller writes them.");
  return crd.finish({kAgeColumn});
}

}  // namespace

std::span<const CustomKind> customKinds() {
  static constexpr std::array<CustomKind, 12> kKinds{{
      {FabricTest::kResource, fabricTestCrd},
      {FleetPolicy::kResource, fleetPolicyCrd},
      {FleetState::kResource, fleetStateCrd},
      {GpuNode::kResource, gpuNodeCrd},
      {GpuRecord::kResource, gpuRecordCrd},
      {GpuTest::kResource, gpuTestCrd},
      {JobRecord::kResource, jobRecordCrd},
      {Maintenance::kResource, maintenanceCrd},
      {NodeReport::kResource, nodeReportCrd},
      {PowerBudget::kResource, powerBudgetCrd},
      {Remediation::kResource, remediationCrd},
      {ReportMonth::kResource, reportMonthCrd},
  }};
  return kKinds;
}

}  // namespace farrier
