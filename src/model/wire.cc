// The JSON of Farrier's own objects. These names are public: see deploy/chart/crds.

#include "base/codec.h"
#include "model/agent_state.h"
#include "model/certificate.h"
#include "model/fleet_policy.h"
#include "model/fleet_state.h"
#include "model/gpu_record.h"
#include "model/gpu_test.h"
#include "model/node_report.h"
#include "model/power_fields.h"
#include "model/remediation.h"
#include "model/test_result_fields.h"

namespace farrier {
namespace codec {

template <>
constexpr auto kFields<Fault> = [](auto& fault, auto field) {
  field("address", fault.address);
  field("device", fault.device);
  field("code", fault.code);
  field("action", fault.action);
  field("count", fault.count);
  field("message", fault.message);
  field("advice", fault.advice);
  field("rule", fault.rule);
  field("line", fault.line);
  field("process", fault.process);
  field("measured", fault.measured);
  field("firstSeen", fault.firstSeen);
  field("lastSeen", fault.lastSeen);
  field("bootId", fault.bootId);
  field("historical", fault.historical);
  field("dismissed", fault.dismissed);
};

template <>
constexpr auto kFields<FaultOverride> = [](auto& change, auto field) {
  field("code", change.code);
  field("action", change.action);
  field("silence", change.silence);
};

template <>
constexpr auto kFields<Gpu> = [](auto& gpu, auto field) {
  field("address", gpu.address);
  field("vendor", gpu.vendor);
  field("deviceId", gpu.deviceId);
  field("model", gpu.model);
  field("driver", gpu.driver);
  field("serial", gpu.serial);
  field("uuid", gpu.uuid);
  field("driverVersion", gpu.driverVersion);
  field("firmware", gpu.firmware);
  field("hive", gpu.hive);
};

template <>
constexpr auto kFields<Nic> = [](auto& nic, auto field) {
  field("name", nic.name);
  field("state", nic.state);
  field("up", nic.up);
  field("gigabits", nic.gigabits);
  field("firmware", nic.firmware);
};

template <>
constexpr auto kFields<GpuUser> = [](auto& user, auto field) {
  field("gpu", user.gpu);
  field("podUid", user.podUid);
};

template <>
constexpr auto kFields<OrderResult> = [](auto& result, auto field) {
  field("id", result.id);
  field("outcome", result.outcome);
  field("message", result.message);
  field("time", result.time);
};

template <>
constexpr auto kFields<NodeReportStatus> = [](auto& status, auto field) {
  field("bootId", status.bootId);
  field("agentVersion", status.agentVersion);
  field("updatedAt", status.updatedAt);
  field("gpus", status.gpus);
  field("faults", status.faults);
  field("blindSpots", status.blindSpots);
  field("unreadable", status.unreadable);
  field("orders", status.orders);
  field("canReset", status.canReset);
  field("users", status.users);
  field("nics", status.nics);
  field("unclaimedUse", status.unclaimedUse);
  field("blindToProcesses", status.blindToProcesses);
  field("counters", status.counters);
  field("power", status.power);
};

template <>
constexpr auto kFields<AgentState> = [](auto& state, auto field) {
  field("version", state.version);
  field("bootId", state.bootId);
  field("cursor", state.cursor);
  field("historyUnread", state.historyUnread);
  field("faults", state.faults);
  field("orders", state.orders);
  field("ordersLostInBoot", state.ordersLostInBoot);
  field("powerOrder", state.powerOrder);
  field("originals", state.originals);
  field("wattHoursByDay", state.wattHoursByDay);
  field("knownGpus", state.knownGpus);
  field("portsSeenUp", state.portsSeenUp);
  field("mostPortsUp", state.mostPortsUp);
  field("counterValues", state.counterValues);
  field("counterRises", state.counterRises);
};

template <>
constexpr auto kFields<Order> = [](auto& order, auto field) {
  field("id", order.id);
  field("action", order.action);
  field("remediation", order.remediation);
  field("nodeUid", order.nodeUid);
  field("bootId", order.bootId);
  field("ownNamespace", order.ownNamespace);
  field("approved", order.approved);
  field("conditions", order.conditions);
  field("gpus", order.gpus);
  field("expiresAt", order.expiresAt);
};

template <>
constexpr auto kFields<Hold> = [](auto& hold, auto field) { field("reason", hold.reason); };

template <>
constexpr auto kFields<BurnIn> = [](auto& run, auto field) {
  field("test", run.test);
  field("recipe", run.recipe);
  field("framework", run.framework);
  field("startedAt", run.startedAt);
  field("passedAt", run.passedAt);
  field("bootId", run.bootId);
  field("gpus", run.gpus);
  field("certificate", run.certificate);
};

template <>
constexpr auto kFields<RailResult> = [](auto& result, auto field) {
  field("rail", result.rail);
  field("verdict", result.verdict);
  field("gigabits", result.gigabits);
};

template <>
constexpr auto kFields<Pairing> = [](auto& pairing, auto field) {
  field("partner", pairing.partner);
  field("test", pairing.test);
  field("rails", pairing.rails);
  field("endedAt", pairing.endedAt);
  field("problem", pairing.problem);
};

template <>
constexpr auto kFields<IntakeFailure> = [](auto& failure, auto field) {
  field("time", failure.time);
  field("step", failure.step);
  field("cause", failure.cause);
  field("message", failure.message);
  field("test", failure.test);
  field("action", failure.action);
};

template <>
constexpr auto kFields<Intake> = [](auto& intake, auto field) {
  field("step", intake.step);
  field("reason", intake.reason);
  field("policy", intake.policy);
  field("nodeUid", intake.nodeUid);
  field("startedAt", intake.startedAt);
  field("since", intake.since);
  field("deadline", intake.deadline);
  field("halted", intake.halted);
  field("burnIn", intake.burnIn);
  field("needsOwnBurnIn", intake.needsOwnBurnIn);
  field("nics", intake.nics);
  field("rails", intake.rails);
  field("pairings", intake.pairings);
  field("fabricNote", intake.fabricNote);
  field("failures", intake.failures);
  field("answersUsed", intake.answersUsed);
  field("incident", intake.incident);
  field("rebootFrom", intake.rebootFrom);
  field("waived", intake.waived);
};

template <>
constexpr auto kFields<CheckFailure> = [](auto& failure, auto field) {
  field("time", failure.time);
  field("test", failure.test);
  field("framework", failure.framework);
  field("message", failure.message);
  field("bootId", failure.bootId);
  field("address", failure.address);
  field("memoryOrCompute", failure.memoryOrCompute);
  field("interconnect", failure.interconnect);
};

template <>
constexpr auto kFields<IdleCheck> = [](auto& check, auto field) {
  field("step", check.step);
  field("reason", check.reason);
  field("enabledAt", check.enabledAt);
  field("testedAt", check.testedAt);
  field("idleSince", check.idleSince);
  field("queuedAt", check.queuedAt);
  field("retryAt", check.retryAt);
  field("test", check.test);
  field("suspect", check.suspect);
  field("failure", check.failure);
};

template <>
constexpr auto kFields<NodeRequest> = [](auto& request, auto field) {
  field("number", request.number);
  field("action", request.action);
  field("partner", request.partner);
};

template <>
constexpr auto kFields<GpuNodeSpec> = [](auto& spec, auto field) {
  field("orders", spec.orders);
  field("hold", spec.hold);
  field("release", spec.release);
  field("retry", spec.retry);
  field("request", spec.request);
  field("acceptedBurnIn", spec.acceptedBurnIn);
  field("power", spec.power);
};

template <>
constexpr auto kFields<PastRepair> = [](auto& repair, auto field) {
  field("remediation", repair.remediation);
  field("endedAt", repair.endedAt);
  field("outcome", repair.outcome);
  field("causes", repair.causes);
  field("serials", repair.serials);
  field("rung", repair.rung);
  field("counts", repair.counts);
  field("node", repair.node);
};

template <>
constexpr auto kFields<Placement> = [](auto& place, auto field) {
  field("node", place.node);
  field("address", place.address);
  field("since", place.since);
};

template <>
constexpr auto kFields<RecordedFault> = [](auto& fault, auto field) {
  field("time", fault.time);
  field("node", fault.node);
  field("code", fault.code);
  field("action", fault.action);
  field("evidence", fault.evidence);
};

template <>
constexpr auto kFields<RecordedTest> = [](auto& test, auto field) {
  field("time", test.time);
  field("node", test.node);
  field("test", test.test);
  field("framework", test.framework);
  field("recipe", test.recipe);
  field("verdict", test.verdict);
  field("message", test.message);
  field("figures", test.figures);
};

template <>
constexpr auto kFields<GpuHistory> = [](auto& history, auto field) {
  field("serial", history.serial);
  field("vendor", history.vendor);
  field("model", history.model);
  field("firmware", history.firmware);
  field("placements", history.placements);
  field("faults", history.faults);
  field("repairs", history.repairs);
  field("tests", history.tests);
};

template <>
constexpr auto kFields<Outage> = [](auto& outage, auto field) {
  field("from", outage.from);
  field("until", outage.until);
  field("quarantinedAt", outage.quarantinedAt);
  field("cause", outage.cause);
  field("gpus", outage.gpus);
  field("metJob", outage.metJob);
};

template <>
constexpr auto kFields<Hang> = [](auto& hang, auto field) {
  field("job", hang.job);
  field("time", hang.time);
  field("blamed", hang.blamed);
};

template <>
constexpr auto kFields<Hardware> = [](auto& hardware, auto field) {
  field("nodeUid", hardware.nodeUid);
  field("serials", hardware.serials);
};

template <>
constexpr auto kFields<DriverUpgrade> = [](auto& upgrade, auto field) {
  field("since", upgrade.since);
  field("endedAt", upgrade.endedAt);
};

template <>
constexpr auto kFields<FleetStateSpec> = [](auto& spec, auto field) {
  field("pause", spec.pause);
  field("breakerResets", spec.breakerResets);
};

template <>
constexpr auto kFields<TrippedBreaker> = [](auto& breaker, auto field) {
  field("policy", breaker.policy);
  field("since", breaker.since);
  field("faulty", breaker.faulty);
  field("nodes", breaker.nodes);
  field("lastFaultAt", breaker.lastFaultAt);
  field("inCommon", breaker.inCommon);
};

template <>
constexpr auto kFields<FleetStateStatus> =
    [](auto& status, auto field) { field("breakers", status.breakers); };

template <>
constexpr auto kFields<GpuNodeStatus> = [](auto& status, auto field) {
  field("phase", status.phase);
  field("reason", status.reason);
  field("policy", status.policy);
  field("faultOverrides", status.faultOverrides);
  field("gpus", status.gpus);
  field("remediation", status.remediation);
  field("incidents", status.incidents);
  field("settledIncidents", status.settledIncidents);
  field("quarantinedUid", status.quarantinedUid);
  field("dismissed", status.dismissed);
  field("excused", status.excused);
  field("hangs", status.hangs);
  field("history", status.history);
  field("outages", status.outages);
  field("quarantinedHardware", status.quarantinedHardware);
  field("driverUpgrade", status.driverUpgrade);
  field("attention", status.attention);
  field("releasedAt", status.releasedAt);
  field("nodeDeletedAt", status.nodeDeletedAt);
  field("intake", status.intake);
  field("idleCheck", status.idleCheck);
  field("answered", status.answered);
  field("servedUid", status.servedUid);
  field("rmaSince", status.rmaSince);
  field("serials", status.serials);
  field("recorded", status.recorded);
  field("recordedTests", status.recordedTests);
  field("power", status.power);
};

template <>
constexpr auto kFields<Cause> = [](auto& cause, auto field) {
  field("id", cause.id);
  field("condition", cause.condition);
  field("code", cause.code);
  field("address", cause.address);
  field("serial", cause.serial);
  field("title", cause.title);
  field("action", cause.action);
  field("message", cause.message);
  field("advice", cause.advice);
  field("rule", cause.rule);
  field("evidence", cause.evidence);
  field("measured", cause.measured);
  field("since", cause.since);
};

template <>
constexpr auto kFields<StepRecord> = [](auto& step, auto field) {
  field("name", step.name);
  field("time", step.time);
  field("message", step.message);
};

template <>
constexpr auto kFields<DrainedPod> = [](auto& pod, auto field) {
  field("name", pod.name);
  field("uid", pod.uid);
  field("evictedAt", pod.evictedAt);
};

template <>
constexpr auto kFields<RemediationSpec> = [](auto& spec, auto field) {
  field("nodeName", spec.nodeName);
  field("incident", spec.incident);
  field("approved", spec.approved);
  field("resumed", spec.resumed);
  field("aborted", spec.aborted);
};

template <>
constexpr auto kFields<WorkflowRun> = [](auto& run, auto field) {
  field("name", run.name);
  field("namespace", run.ns);
  field("created", run.created);
  field("over", run.over);
  field("pausedAt", run.pausedAt);
};

template <>
constexpr auto kFields<RemediationStatus> = [](auto& status, auto field) {
  field("phase", status.phase);
  field("reason", status.reason);
  field("attention", status.attention);
  field("step", status.step);
  field("deadline", status.deadline);
  field("nodeUid", status.nodeUid);
  field("policy", status.policy);
  field("mode", status.mode);
  field("causes", status.causes);
  field("steps", status.steps);
  field("pods", status.pods);
  field("rung", status.rung);
  field("tried", status.tried);
  field("owesRemedy", status.owesRemedy);
  field("gpus", status.gpus);
  field("powerCycleSent", status.powerCycleSent);
  field("workflow", status.workflow);
  field("pauses", status.pauses);
  field("awaitsResume", status.awaitsResume);
  field("attended", status.attended);
  field("extraRun", status.extraRun);
  field("approvedByLabel", status.approvedByLabel);
  field("blockedDrains", status.blockedDrains);
  field("retryAt", status.retryAt);
  field("rebootFrom", status.rebootFrom);
  field("treated", status.treated);
  field("validatedBoot", status.validatedBoot);
  field("test", status.test);
  field("quietSince", status.quietSince);
  field("overridden", status.overridden);
};

template <>
constexpr auto kFields<GpuVerdict> = [](auto& gpu, auto field) {
  field("id", gpu.id);
  field("model", gpu.model);
  field("verdict", gpu.verdict);
  field("message", gpu.message);
  field("tests", gpu.tests);
  field("outlier", gpu.outlier);
  field("backend", gpu.backend);
  field("notes", gpu.notes);
};

template <>
constexpr auto kFields<LinkResult> = [](auto& link, auto field) {
  field("from", link.from);
  field("to", link.to);
  field("route", link.route);
  field("verdict", link.verdict);
  field("message", link.message);
  field("speed", link.speed);
  field("outlier", link.outlier);
};

template <>
constexpr auto kFields<BurnReport> = [](auto& report, auto field) {
  field("verdict", report.verdict);
  field("recipe", report.recipe);
  field("message", report.message);
  field("gpus", report.gpus);
  field("framework", report.framework);
  field("links", report.links);
  field("notes", report.notes);
};

template <>
constexpr auto kFields<GpuTestSpec> = [](auto& spec, auto field) {
  field("nodeName", spec.nodeName);
  field("recipe", spec.recipe);
  field("timeoutSeconds", spec.timeoutSeconds);
  field("remediation", spec.remediation);
  field("iterations", spec.iterations);
  field("stopOnFailure", spec.stopOnFailure);
  field("gpus", spec.gpus);
  field("recipeYaml", spec.recipeYaml);
  field("framework", spec.framework);
  field("image", spec.image);
  field("arguments", spec.arguments);
  field("minBandwidth", spec.minBandwidth);
  field("extraResources", spec.extraResources);
  field("networks", spec.networks);
  field("purpose", spec.purpose);
  field("rails", spec.rails);
  field("peerNode", spec.peerNode);
  field("peerAddress", spec.peerAddress);
};

template <>
constexpr auto kFields<GpuTestStatus> = [](auto& status, auto field) {
  field("phase", status.phase);
  field("verdict", status.verdict);
  field("reason", status.reason);
  field("pod", status.pod);
  field("gpus", status.gpus);
  field("finishedAt", status.finishedAt);
  field("reportBytes", status.reportBytes);
  field("reportProblem", status.reportProblem);
  field("address", status.address);
  field("serials", status.serials);
};

template <>
constexpr auto kFields<Certificate> = [](auto& certificate, auto field) {
  field("node", certificate.node);
  field("policy", certificate.policy);
  field("startedAt", certificate.startedAt);
  field("releasedAt", certificate.releasedAt);
  field("burnIn", certificate.burnIn);
  field("results", certificate.results);
  field("nics", certificate.nics);
  field("pairings", certificate.pairings);
  field("failures", certificate.failures);
  field("notes", certificate.notes);
  field("history", certificate.history);
};

template <>
constexpr auto kFields<PolicyCondition> = [](auto& condition, auto field) {
  field("type", condition.type);
  field("status", condition.status);
  field("reason", condition.reason);
  field("message", condition.message);
  field("observedGeneration", condition.observedGeneration);
  field("lastTransitionTime", condition.lastTransitionTime);
};

template <>
constexpr auto kFields<FleetPolicyStatus> =
    [](auto& status, auto field) { field("conditions", status.conditions); };

}  // namespace codec

template <class T>
T fromJson(JsonView json) {
  T value{};
  if constexpr (requires { T::kResource; }) {
    value.meta = fromJson<Meta>(json["metadata"]);
    if constexpr (requires { value.spec; }) codec::read(json["spec"], value.spec);
    codec::read(json["status"], value.status);
  } else {
    codec::read(json, value);
  }
  return value;
}

template <class T>
Json toJson(const T& value) {
  return codec::write(value);
}

template AgentState fromJson(JsonView);
template BurnReport fromJson(JsonView);
template Certificate fromJson(JsonView);
template FleetPolicyStatus fromJson(JsonView);
template FleetState fromJson(JsonView);
template GpuNode fromJson(JsonView);
template GpuRecord fromJson(JsonView);
template GpuTest fromJson(JsonView);
template NodeReport fromJson(JsonView);
template PowerBudgetStatus fromJson(JsonView);
template Remediation fromJson(JsonView);

template Json toJson(const AgentState&);
template Json toJson(const BurnIn&);
template Json toJson(const BurnReport&);
template Json toJson(const Certificate&);
template Json toJson(const FleetPolicyStatus&);
template Json toJson(const FleetStateSpec&);
template Json toJson(const FleetStateStatus&);
template Json toJson(const GpuHistory&);
template Json toJson(const GpuNodeSpec&);
template Json toJson(const GpuNodeStatus&);
template Json toJson(const GpuTestSpec&);
template Json toJson(const GpuTestStatus&);
template Json toJson(const IdleCheck&);
template Json toJson(const Intake&);
template Json toJson(const NodeRequest&);
template Json toJson(const NodeReportStatus&);
template Json toJson(const PowerBudgetStatus&);
template Json toJson(const PowerOrder&);
template Json toJson(const PowerReport&);
template Json toJson(const PowerTwin&);
template Json toJson(const RemediationSpec&);
template Json toJson(const RemediationStatus&);

template Json toJson(const std::vector<Fault>&);
template Json toJson(const std::vector<Gpu>&);
template Json toJson(const std::vector<Order>&);
template Json toJson(const std::vector<Outage>&);
template Json toJson(const std::vector<PastRepair>&);

}  // namespace farrier
