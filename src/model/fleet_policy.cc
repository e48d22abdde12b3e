// The CRD's schema refuses most mistakes. They are checked again here, because a stored policy may
// be older than the schema, and the API server has never seen a policy in a file.
#include "model/fleet_policy.h"

#include <re2/re2.h>

#include "base/regex.h"
#include "base/text.h"

namespace farrier {
namespace {

using namespace codec::limits;

void require(const Field& field, bool (*isValid)(std::string_view), std::string_view expected) {
  if (!isValid(field.text())) field.reject(expected);
}

void readName(const Field& field, std::string& name) {
  if (field.exists()) require(field, isObjectName, "an object's name");
  field.readText(name);
}

FaultOverride readOverride(const Field& field) {
  field.schema().add({rule("has(self.action) != (has(self.silence) && self.silence)",
                           "give either action or silence: true")});
  FaultOverride change{field("code", "The code of the fault, such as Xid63 or PortDown.", required,
                             maxLength(400), pattern(R"(^\S+$)"))
                           .text()};
  const Field action =
      field("action", "The action to use in place of the one in the fault's rule.");
  action.schema().setEnum<Action>();
  change.action = parseEnum<Action>(action.text());
  field("silence",
        "If true, the fault is left out of the node's reason, its condition, `farrier explain` and "
        "the metrics.")
      .readTruth(change.silence);
  if (change.code.empty() || change.action.has_value() == change.silence) {
    field.reject("a code with either an action or silence");
  }
  return change;
}

Timeouts readTimeouts(const Field& field) {
  Timeouts timeouts;
  field("waiting",
        "How long a repair may wait for a person, a free slot, a paused policy or running jobs.",
        anyDuration)
      .readDuration(timeouts.waiting);
  field("drain", "The time for each of a drain's three tries.", anyDuration)
      .readDuration(timeouts.drain);
  field("reset", "The time from the order to reset a GPU until the reset ends.", anyDuration)
      .readDuration(timeouts.reset);
  field("reboot", "The time from the order to reboot until the node has a new boot ID.",
        anyDuration)
      .readDuration(timeouts.reboot);
  field("replace", "The time from the order to replace the node until the old machine has gone.",
        anyDuration)
      .readDuration(timeouts.replace);
  field("ready", "The time from the new boot ID until the node is Ready and reports every GPU.",
        anyDuration)
      .readDuration(timeouts.ready);
  field("clear", "The time for a mapped condition to become False after the test.", anyDuration)
      .readDuration(timeouts.clear);
  field("workflow", "The time for an Argo Workflow to finish.", anyDuration)
      .readDuration(timeouts.workflow);
  field("driverUpgrade",
        "The time for a vendor's operator to upgrade the driver. After it, Farrier calls a person.",
        anyDuration)
      .readDuration(timeouts.driverUpgrade);
  return timeouts;
}

DrainPolicy readDrain(const Field& field) {
  const Field pods = field("podsForReset",
                           "The pods to evict before a GPU reset. Gpu evicts only the pods that "
                           "the reset may kill. Default: Gpu.",
                           oneOf("Gpu|All"));
  if (pods.exists() && pods.text() != "Gpu" && pods.text() != "All") pods.reject("Gpu or All");
  DrainPolicy drain{
      pods.text() == "All",
      field("ignoreNamespaces", "Pods in these namespaces are not evicted, so a reboot kills them.",
            maxItems(256), eachItem(maxLength(63)))
          .texts()};
  field("gracePeriodSeconds",
        "The grace period for every evicted pod. With -1, each pod keeps its own.")
      .readInteger(drain.gracePeriodSeconds, -1);
  field("letJobsFinish",
        "How long GPU pods may keep running after the node is tainted, before they are evicted. "
        "The pods of a dead GPU do not wait.")
      .readDuration(drain.letJobsFinish, 0s);
  return drain;
}

DeadGpuPolicy readDeadGpus(const Field& field) {
  DeadGpuPolicy policy;
  const Field faults = field("faults",
                             "The fault codes that end all work on a GPU. With an empty list, no "
                             "pod is evicted ahead of the drain.",
                             maxItems(64), eachItem(maxLength(316)));
  if (faults.isDescribing()) faults.schema().setDefault(join(policy.faults));
  if (faults.exists()) policy.faults = faults.texts();
  field("gracePeriodSeconds", "The grace period for these pods. With -1, each pod keeps its own.")
      .readInteger(policy.gracePeriodSeconds, -1);
  field("overrideDisruptionBudgets",
        "If true, Farrier deletes such a pod when a PodDisruptionBudget forbids its eviction. This "
        "needs the chart's value overrideDisruptionBudgets.enabled.")
      .readTruth(policy.overrideDisruptionBudgets);
  return policy;
}

// The address may have no user, query or path, because people see it and the BMC supplies the
// paths.
bool isBmcAddress(std::string_view text) {
  static const RE2 kAddress(R"(https://([-\w.\[\]:]|\{node\})+/?)");
  return RE2::FullMatch(re2View(text), kAddress);
}

RedfishPolicy readRedfish(const Field& field) {
  constexpr std::string_view kExpected = "an address such as https://bmc.example.com";
  RedfishPolicy redfish{
      field("secretName",
            "The name of a Secret in Farrier's namespace, with the keys username and password. It "
            "also needs ca.crt, unless the system already trusts the BMC's certificate.",
            required, maxLength(253))
          .text(),
      field("address",
            "The address of each node's BMC, such as https://{node}.bmc.example.com. Farrier "
            "replaces {node} with the node's name.",
            maxLength(300), pattern("^https://"))
          .text()};
  require(field["secretName"], isObjectName, "the name of a Secret");
  if (field["address"].exists()) require(field["address"], isBmcAddress, kExpected);
  for (const auto& [node, address] :
       field("addresses", "BMC addresses by node name. An entry here is used in place of address.",
             maxProperties(10'000), eachValue(maxLength(300)), eachValue(pattern("^https://")))
           .members()) {
    require(address, isBmcAddress, kExpected);
    redfish.addresses[node] = address.text();
  }
  if (redfish.address.empty() && redfish.addresses.empty())
    field.complain("needs address or addresses");
  return redfish;
}

WorkflowPolicy readWorkflows(const Field& field) {
  WorkflowPolicy workflows{
      .instanceId =
          field("instanceId", "The instance ID of Argo's controller, if it has one.", maxLength(63))
              .text(),
      .testerImage =
          field("testerImage", "The image that a Workflow gets as its parameter testRunnerImage.",
                maxLength(512))
              .text()};
  readName(field("namespace",
                 "The namespace of the WorkflowTemplates and the Workflows. Default: Farrier's own "
                 "namespace.",
                 maxLength(63)),
           workflows.ns);
  readName(field("serviceAccountName",
                 "The service account to use in place of the one in the template.", maxLength(253)),
           workflows.serviceAccountName);
  require(field["instanceId"], isLabelValue, "a label value");
  return workflows;
}

void readGuards(const Field& field, RemediationPolicy& policy) {
  readShare(field("maxUnavailable",
                  "The most nodes that may be in drain, repair or validation at once. It is a "
                  "count, or a percentage of the pool, which is rounded down but is at least 1."),
            policy.maxUnavailable);
  readShare(field("maxTainted",
                  "The most nodes that Farrier may keep out of service, in any phase. It is a "
                  "count or a percentage of the pool, and is never less than 3."),
            policy.maxTainted);
  for (const Field& entry :
       field("domainLimits",
             "Limits on the repairs at once in each domain. A domain is the nodes that share a "
             "label's value, such as a rack. Nodes without the label are one domain.",
             maxItems(8))
           .items()) {
    require(entry("label", "The key of the label whose values are the domains.", required,
                  maxLength(317)),
            isLabelKey, "a label key");
    if (findBy(policy.domainLimits, &DomainLimit::label, entry["label"].text()) != nullptr)
      entry["label"].complain("is given twice");
    readShare(entry("maxUnavailable",
                    "The most nodes of one domain in repair at once, as a count or a percentage of "
                    "the domain."),
              policy.domainLimits.emplace_back(entry["label"].text()).maxUnavailable);
  }
  const Field breaker = field("breaker",
                              "The breaker stops new taints and drains while too many nodes have "
                              "open faults that began at about the same time.");
  readShare(
      breaker("threshold",
              "The breaker trips when more nodes than this have faults. It is a count or a "
              "percentage of the pool, and is never less than 3. 100% turns the breaker off."),
      policy.breaker.threshold);
  breaker("window", "The breaker counts faults that began within this time of each other.",
          anyDuration)
      .readDuration(policy.breaker.window);
  for (const Field& window : field("maintenanceWindows",
                                   "If any windows are given, repairs begin and pods are evicted "
                                   "only during a window. Farrier still taints nodes at any time.",
                                   maxItems(32))
                                 .items())
    policy.maintenanceWindows.push_back(readWindow(window));

  policy.deadGpus = readDeadGpus(
      field("deadGpus",
            "After a fault that ends all work on a GPU, Farrier evicts that GPU's pods at once. It "
            "does not wait for a repair slot, a maintenance window or letJobsFinish."));

  const Field blame = field("blameJobs",
                            "If one job hangs GPUs on several nodes, Farrier blames the job. Its "
                            "hangs then take no node out of service.");
  blame("nodes", "The number of nodes on which a job must hang a GPU to be blamed.")
      .readInteger(policy.blame.nodes, 2);
  blame("window", "The time within which those hangs must happen.", anyDuration)
      .readDuration(policy.blame.window, 1min);
  const Field hangs = blame(
      "hangs",
      "The fault codes and conditions that a job can cause. With an empty list, no job is blamed.",
      maxItems(64), eachItem(maxLength(316)));
  if (hangs.isDescribing()) hangs.schema().setDefault(join(policy.blame.hangs));
  if (hangs.exists()) policy.blame.hangs = hangs.texts();
}

void readMarks(const Field& field, RemediationPolicy& policy) {
  for (const Field& entry :
       field("taints", "The taints to put on a faulty node, in place of farrier.dev/unhealthy.",
             maxItems(8))
           .items()) {
    Taint taint{entry("key", "The key of the taint.", required, maxLength(317)).text(),
                entry("value",
                      "The value of the taint. Farrier replaces the value {cause} with the fault's "
                      "code or the condition's type.",
                      maxLength(63))
                    .text(),
                "NoSchedule"};
    require(entry["key"], isLabelKey, "a taint's key");
    if (taint.value != kCausePlaceholder) require(entry["value"], isLabelValue, "a taint's value");
    // NoExecute would delete pods whatever their disruption budgets say.
    const Field effect = entry("effect",
                               "The effect of the taint. Only NoSchedule is allowed, because "
                               "NoExecute would ignore disruption budgets.",
                               oneOf("NoSchedule"));
    if (effect.exists() && effect.text() != taint.effect) effect.reject("NoSchedule");
    if (findBy(policy.taints, &Taint::key, taint.key) != nullptr)
      entry["key"].complain("is given twice");
    policy.taints.push_back(std::move(taint));
  }
  for (const auto& [key, value] :
       field("labels", "Labels that a node has for as long as Farrier keeps it tainted.",
             maxProperties(32), eachValue(maxLength(63)))
           .members()) {
    if (!isLabelKey(key) || contains(std::array{kPhaseLabel, kResumeLabel, kAbortLabel}, key))
      value.complain("is not a label that Farrier can set");
    require(value, isLabelValue, "a label value");
    policy.labels[key] = value.text();
  }
}

void readPlatform(const Field& field, RemediationPolicy& policy) {
  if (const Field replace = field("replace",
                                  "Lets Farrier ask the platform for another machine, when no "
                                  "other remedy helps. The node's local disks are lost.");
      replace.exists())
    policy.replace = readReplacePolicy(replace);
  if (const Field dead = field("deadNodes",
                               "Lets Farrier power cycle or replace a node that is not Ready. It "
                               "needs redfish or replace. Without it, such a node is only shown.");
      dead.exists()) {
    // The nodes behind one switch go NotReady up to a minute apart, and must be seen as a group.
    dead("after", "How long the node must have been down. Default: 10m.")
        .readDuration(policy.deadAfter.emplace(10min), 2min);
    if (!policy.redfish && !policy.replace) dead.complain("needs redfish or replace");
  }
  const Field notices =
      field("notices", "What Farrier does about a maintenance notice of GKE, AKS, OKE or Nebius.");
  notices("enable", "If false, Farrier ignores these notices.").readTruth(policy.notices.enable);
  notices("keepOffBefore",
          "How long before the maintenance the node gets no new work. A notice that gives no time "
          "is taken to be this long ahead.")
      .readDuration(policy.notices.keepOffBefore, 0s);
  notices("drainBefore", "How long before the maintenance the jobs that still run are evicted.")
      .readDuration(policy.notices.drainBefore, 0s);
}

// Mapping a mark that Farrier itself sets would keep a repair going for ever.
void checkMappedMarks(const Field& field, const RemediationPolicy& policy) {
  for (const Mapping& mapping : policy.mappings) {
    const NodeSignal signal = mapping.signal();
    if ((signal.kind == NodeSignal::Kind::Label && policy.labels.contains(signal.key)) ||
        (signal.kind == NodeSignal::Kind::Taint &&
         findBy(policy.taints, &Taint::key, signal.key) != nullptr))
      field.complain(fmt::format("has {}, which Farrier itself sets", signal.key));
  }
}

RemediationPolicy readRemediation(const Field& field) {
  RemediationPolicy policy{
      .drain = readDrain(field("drain", "How Farrier evicts the pods of a node.")),
      .workflows = readWorkflows(
          field("workflows",
                "Settings for the Argo Workflows of mappings that name a workflowTemplate.")),
      .timeouts = readTimeouts(field("timeouts",
                                     "The time limit of each step. If a step takes longer, Farrier "
                                     "tries the next remedy or quarantines the node.")),
      .recovery = readRecoveryPolicy(field("recoveryPolicy",
                                           "A limit on repeated repairs. A node that needs more "
                                           "repairs than this waits for a person.")),
      .test = readTestProfile(
          field("validationTestsProfile",
                "The test that a node must pass before it returns to service. If framework or "
                "recipe is none or empty, the test is skipped, and the Remediation says so."))};
  field("enable", "If true, Farrier repairs faulty nodes, as far as the mode allows.",
        storesDefault)
      .readTruth(policy.enable);
  field("resetGpus",
        "If true, Farrier first tries to reset only the faulty GPU, when the fault calls for a "
        "reset.")
      .readTruth(policy.resetGpus);
  field("settleTime", "How long the node must have no fault before Farrier removes the taint.")
      .readDuration(policy.settleTime, 0s);
  const Field ttl = field(
      "ttl",
      "How long a finished Remediation is kept. The history in the GpuNode stays after that.");
  ttl("succeeded", "How long a Remediation that succeeded is kept.")
      .readDuration(policy.keepSucceeded, 0s);
  ttl("failed", "How long a Remediation that failed or was aborted is kept.")
      .readDuration(policy.keepFailed, 0s);
  readGuards(field, policy);
  readMarks(field, policy);
  const Field redfish = field(
      "redfish",
      "Lets Farrier power cycle a node through its BMC, when a reboot does not repair the node.");
  if (redfish.exists()) policy.redfish = readRedfish(redfish);
  readPlatform(field, policy);

  if (const Field source =
          field("mappingsFrom",
                "A ConfigMap in Farrier's namespace with more mappings, in AMD's format. An entry "
                "in mappings overrides one for the same condition here.");
      source.exists()) {
    require(source("name", "The name of the ConfigMap.", required, maxLength(253)), isObjectName,
            "the name of a ConfigMap");
    source("key", "The key in the ConfigMap that has the mappings.", maxLength(253))
        .readText(policy.mappingsFrom.emplace(source["name"].text()).key);
  }
  const Field mappings =
      field("mappings",
            "Node conditions, labels and taints, set by other tools, that start a repair. The "
            "agent's faults need no mapping. Without this field and mappingsFrom, AMD's 24 "
            "conditions are mapped. An empty list maps nothing.",
            maxItems(kMaxMappings),
            rule("self.all(a, !has(a.nodeCondition) || self.exists_one(b, has(b.nodeCondition) && "
                 "b.nodeCondition == a.nodeCondition))",
                 "a nodeCondition is mapped twice"));
  if (mappings.exists() || policy.mappingsFrom) policy.mappings = readMappings(mappings);
  checkMappedMarks(mappings, policy);
  return policy;
}

}  // namespace

void readShare(const Field& field, Share& target) {
  field.schema().add(
      {intOrString, maxLength(10),
       rule("type(self) == int ? self >= 1 : self.matches('^(([1-9][0-9]?|100)%|[1-9][0-9]*)$')",
            "must be a count from 1, or a percentage from 1% to 100%")});
  field.schema().setDefault(std::to_string(target.amount) + (target.isPercent ? "%" : ""));
  std::string text = field.text();
  const bool isPercent = text.ends_with('%');
  if (isPercent) text.pop_back();
  const auto amount = parseInteger(text).value_or(0);
  const bool valid = amount >= 1 && (!isPercent || amount <= 100);
  field.read(target, valid ? std::optional(Share{amount, isPercent}) : std::nullopt,
             "a count from 1, or a percentage from 1% to 100%");
}

std::int64_t Share::of(std::int64_t poolSize, std::int64_t atLeast) const {
  return std::max(atLeast, isPercent ? poolSize * amount / 100 : amount);
}

std::string RedfishPolicy::addressOf(const std::string& node) const {
  std::string url = addresses.contains(node) ? addresses.at(node) : address;
  RE2::GlobalReplace(&url, R"(\{node\})", node);
  if (url.ends_with('/')) url.pop_back();
  return url;
}

std::string FleetPolicy::whyForbids(std::string_view section, bool enabled) const {
  if (!problems.empty())
    return fmt::format("policy {} is invalid ({})", meta.name, shorten(problems.front(), 160));
  if (mode == Mode::Observe) return fmt::format("policy {} is in mode Observe", meta.name);
  if (!enabled) return fmt::format("policy {} does not enable {}", meta.name, section);
  return {};
}

FleetPolicy readFleetPolicy(const Field& spec) {
  FleetPolicy policy{
      .nodeSelector = readSelector(spec("nodeSelector",
                                        "A label selector for the nodes of this policy. Without "
                                        "it, the policy selects every GPU node.")),
      .remediation =
          readRemediation(spec("remediation", "How Farrier repairs faulty nodes.", storesDefault)),
      .intake = readIntake(spec("intake",
                                "The checks and tests that a new node must pass before its first "
                                "job. A node is new if it joins with the staging labels.")),
      .idleChecks =
          readIdleChecks(spec("idleChecks", "Short tests of nodes that have no GPU job.")),
      .power = readPower(spec("power",
                              "Power caps and governors. A PowerBudget can lower the caps only of "
                              "nodes for which this is enabled."))};
  spec("priority", "If several policies select a node, the one with the highest priority applies.",
       formatted("int32"), noMinimum, noMaximum, storesDefault)
      .readInteger(policy.priority, INT32_MIN, INT32_MAX);
  const Field mode =
      spec("mode",
           "How much Farrier may do. Observe only records what Farrier would do. Approve taints a "
           "node, and then waits for `farrier approve`. Auto repairs without a person.",
           storesDefault);
  mode.schema().setEnum<Mode>();
  mode.schema().setDefault(nameOf(policy.mode));
  mode.read(policy.mode, parseEnum<Mode>(mode.text()), "Observe, Approve or Auto");
  for (const Field& change :
       spec("faults",
            "Changes to the agent's fault rules, for the nodes that this policy applies to.",
            maxItems(256), keyedBy("code"))
           .items())
    policy.faults.push_back(readOverride(change));
  if (const Field expect = spec(
          "expect",
          "The hardware and versions that every node in service should have. Farrier shows a node "
          "that differs, but does nothing to it. A field that is left out is not checked.");
      expect.exists()) {
    policy.expect = readInventory(expect);
    if (!spec["intake"]["expect"].exists()) policy.intake.expect = *policy.expect;
  }
  spec("jobs", "What Farrier reports about the jobs on the nodes.")(
      "stallAfter",
      "How long all the ranks of a job must wait before the job counts as stalled. With 0, no "
      "job does.")
      .readDuration(policy.stallAfter, 0s);
  if (contains(policy.intake.onFailure, IntakeAction::Repair) && !policy.remediation.enable)
    spec["intake"]["onFailure"].complain("has Repair, which needs remediation.enable");
  return policy;
}

template <>
FleetPolicy fromJson<FleetPolicy>(JsonView json) {
  Findings findings;
  const Field spec(json["spec"], "spec", findings);
  FleetPolicy policy = readFleetPolicy(spec);
  policy.meta = fromJson<Meta>(json["metadata"]);
  policy.status = fromJson<FleetPolicyStatus>(json["status"]);
  policy.unknownFields = spec.unread();
  policy.problems = std::move(findings.problems);
  return policy;
}

}  // namespace farrier
