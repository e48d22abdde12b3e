#pragma once

#include "base/codec.h"
#include "model/gpu_node.h"
#include "model/schema/limits.h"
#include "model/wire/intake.h"
#include "model/wire/reason.h"

/// The JSON of a GpuNode.
namespace farrier::codec {

template <>
inline constexpr auto kFields<Order> = [](auto& order, auto field) {
  field("id", order.id, "The ID of the order. It is unique to the repair and the action.",
        required);
  field("action", order.action, "What the agent must do.", required, except("Unknown"));
  field("remediation", order.remediation, "The name of the Remediation that the order is for.");
  field("nodeUid", order.nodeUid, "The UID of the Node that the order is for.", required);
  field("bootId", order.bootId, "The ID of the boot that the order is for.", required);
  field("ownNamespace", order.ownNamespace,
        "The namespace of Farrier's own pods, which a drain does not evict.");
  field("approved", order.approved,
        "True if a person approved the repair, which the policy may require.");
  field("conditions", order.conditions,
        "Set if only node conditions call for the order. One of these conditions must still be "
        "True.");
  field("gpus", order.gpus, "The PCI addresses of the GPUs to reset.");
  field("expiresAt", order.expiresAt, "The agent refuses the order from this time on.", required);
};

template <>
inline constexpr auto kFields<Hold> = [](auto& hold, auto field) {
  field("reason", hold.reason, "The person's explanation, for whoever finds this later.",
        maxLength(1024));
};

template <>
inline constexpr auto kFields<CheckFailure> = [](auto& failure, auto field) {
  field("time", failure.time, "When the second check ended.");
  field("test", failure.test, "The name of the second check's GpuTest, or of a FabricTest.");
  field("framework", failure.framework, "The tool that ran the check.");
  field("message", failure.message, "Why the check failed.");
  field("bootId", failure.bootId,
        "The ID of the boot in which the check failed. The failure calls for a repair until this "
        "boot ends.");
  field("address", failure.address,
        "The PCI address of the first GPU that failed, if it is known.");
  field("memoryOrCompute", failure.memoryOrCompute,
        "True if a GPU failed a memory or compute test.");
  field("interconnect", failure.interconnect, "True if a link failed its test.");
};

template <>
inline constexpr auto kFields<IdleCheck> = [](auto& check, auto field) {
  field("step", check.step, "The state of the next check.");
  reasonFields(check.reason, field,
               "What the next check is waiting for, as a sentence for people.");
  field("enabledAt", check.enabledAt, "When idle checks were enabled for the node.");
  field("testedAt", check.testedAt,
        "When a test of all the node's GPUs last passed, or a failed check was last confirmed.");
  field("idleSince", check.idleSince,
        "Since when the node has had no GPU job. It is kept only while a check is nearly due, to "
        "avoid a write for every job.");
  field("queuedAt", check.queuedAt, "When the node began to wait for a slot.");
  field("retryAt", check.retryAt, "When to try again after an inconclusive check.");
  field("test", check.test, "The name of the GpuTest that is running, or that ran last.");
  field("suspect", check.suspect,
        "The name of a check that failed. The next check must confirm the failure.");
  field("failure", check.failure, "What two failed checks in a row found. A later pass clears it.");
  field("fabricTest", check.fabricTest, "The name of the FabricTest that the node takes part in.");
  field("fabricTestedAt", check.fabricTestedAt, "When the node's last FabricTest ended.");
};

template <>
inline constexpr auto kFields<NodeRequest> = [](auto& request, auto field) {
  field("number", request.number,
        "The number of the request. The controller acts on the request once, if this is above "
        "status.answered.",
        required, minimum(1));
  field("action", request.action, "What the person asks for.", required, except("Unknown"),
        listFirst("Start|Approve|Retry|Repair|Quarantine|Waive"));
  field("partner", request.partner,
        "A node in service to test this node's rails against. It applies until the next request.",
        maxLength(253));
};

template <>
inline constexpr auto kFields<GpuNodeSpec> = [](auto& spec, auto field) {
  field("orders", spec.orders,
        "The controller's orders to the agent. The agent checks each order again, and carries it "
        "out at most once.",
        maxItems(8));
  field("hold", spec.hold,
        "While this is set, Farrier does not change the node. `farrier hold` sets it.");
  field("release", spec.release,
        "The name of a Remediation whose node must return to service without a test. `farrier "
        "release` sets it.",
        maxLength(253));
  field("retry", spec.retry,
        "The name of a Remediation that ended in quarantine, after which a new repair must begin. "
        "`farrier retry` sets it.",
        maxLength(253));
  field("request", spec.request,
        "A person's request about intake or RMA. `farrier intake` and `farrier rma` set it.");
  field("acceptedBurnIn", spec.acceptedBurnIn,
        "An earlier burn-in that counts in place of a new one, if the GPUs have the same serial "
        "numbers. `farrier certificate --import` sets it.");
  field("power", spec.power,
        "The power settings that the agent must apply. The controller writes them.");
  field("fenced", spec.fenced,
        "While this is true, the chart's admission policy lets no pod be bound to the node. The "
        "controller sets it, together with the label farrier.dev/fenced.");
};

template <>
inline constexpr auto kFields<PastRepair> = [](auto& repair, auto field) {
  field("remediation", repair.remediation,
        "The name of the Remediation, which may have been deleted since.");
  field("endedAt", repair.endedAt,
        "When the repair ended. For an open repair, it is when the latest remedy began.");
  field("outcome", repair.outcome,
        "The last phase of the Remediation, or Deleted. In a GpuNode, it is Open from the first "
        "remedy until the repair ends.");
  field("causes", repair.causes, "The fault codes and conditions that the repair was for.");
  field("serials", repair.serials, "The serial numbers of the faulty GPUs.");
  field("rung", repair.rung, "The strongest remedy that the repair tried.");
  field("counts", repair.counts,
        "True if the repair counts towards the ladder and the recoveryPolicy. It does not count if "
        "no remedy was tried, or if a person has since vouched for the node.");
  field("node", repair.node,
        "The node on which the repair took place. In a GpuNode, it is set only for a repair that "
        "one of the GPUs had in another node.");
};

template <>
inline constexpr auto kFields<Outage> = [](auto& outage, auto field) {
  field("from", outage.from, "When the node was taken out of service.");
  field("until", outage.until, "When the node returned to service, or its Node was deleted.");
  field("quarantinedAt", outage.quarantinedAt,
        "When the node was first quarantined during this outage.");
  field("cause", outage.cause,
        "A fault's code, a condition's type, Intake, Maintenance, CloudNotice or NotReady.");
  field("gpus", outage.gpus, "The number of GPUs that the node had.");
  field("metJob", outage.hitJob,
        "Whether a GPU job was on the node. It is set only if the outage began with a new fault.");
};

template <>
inline constexpr auto kFields<Hang> = [](auto& hang, auto field) {
  field("job", hang.job, "The job, as namespace/name.");
  field("time", hang.time, "When the GPU hung.");
  field("blamed", hang.blamed, "True if the job has hung GPUs on enough other nodes to be blamed.");
};

template <>
inline constexpr auto kFields<Hardware> = [](auto& hardware, auto field) {
  field("nodeUid", hardware.nodeUid, "The UID of the Node.");
  field("serials", hardware.serials, "The serial numbers of the GPUs, by PCI address.");
};

template <>
inline constexpr auto kFields<DriverUpgrade> = [](auto& upgrade, auto field) {
  field("since", upgrade.since, "When Farrier first saw the upgrade.");
  field("endedAt", upgrade.endedAt, "When Farrier saw the upgrade end.");
};

template <>
inline constexpr auto kFields<HoldPeriod> = [](auto& hold, auto field) {
  field("from", hold.from, "When the controller first saw the hold.");
  field("until", hold.until, "When the hold ended. It is absent while the hold lasts.");
  field("reason", hold.reason, "The reason that the person gave.");
};

template <>
inline constexpr auto kFields<WorkRecord> = [](auto& record, auto field) {
  field("id", record.id, "The UID of the Maintenance, or the word notice.");
  field("outcome", record.outcome, "How the work ended. It is Open while a Remediation has it.");
};

template <>
inline constexpr auto kFields<Replacement> = [](auto& replacement, auto field) {
  field("remediation", replacement.remediation, "The name of the Remediation that ordered it.");
  field("policy", replacement.policy, "The FleetPolicy whose maxPerDay it counts towards.");
  field("orderedAt", replacement.orderedAt, "When the replacement was ordered.");
  field("bootId", replacement.bootId, "The ID of the old machine's boot.");
  field("serials", replacement.serials, "The serial numbers of the GPUs that had failed.");
  field("done", replacement.done, "True once the old machine is known to have gone.");
};

template <>
inline constexpr auto kFields<GpuNodeStatus> = [](auto& status, auto field) {
  field("phase", status.phase, "Where the node is in its life.", listFirst("Staging|BurnIn"));
  reasonFields(
      status.reason, field,
      "Why the node is in this phase, or what it is waiting for, as a sentence for people.");
  field("policy", status.policy, "The name of the FleetPolicy that applies to the node.");
  field("faultOverrides", status.faultOverrides,
        "A copy of that policy's spec.faults, for the agent's metrics and for `farrier explain`.");
  field("gpus", status.gpus,
        "The highest number of GPUs that the node has reported. That many must pass a test.");
  field("remediation", status.remediation, "The name of the node's latest Remediation.");
  field("incidents", status.incidents, "The number of Remediations that the node has had.");
  field("settledIncidents", status.settledIncidents,
        "The number of the latest Remediation whose end this status includes.");
  field("quarantinedUid", status.quarantinedUid,
        "The UID of the Node that was tainted for the quarantine. A new Node with the same name "
        "must be tainted again.");
  field("dismissed", status.dismissed,
        "The IDs of the faults and conditions that a person overrode.");
  field("excused", status.excused, "The IDs of the hangs that were blamed on a job.");
  field("hangs", status.hangs, "The jobs that were on the node when a GPU recently hung.");
  field("history", status.history, "The node's last 100 repairs, oldest first.");
  field("outages", status.outages,
        "The times when the node was out of service or not Ready, oldest first. When there are "
        "100, the older ones move to the ReportMonths.");
  field("quarantinedHardware", status.quarantinedHardware,
        "The Node and the GPUs that were quarantined.");
  field("driverUpgrade", status.driverUpgrade,
        "Set while a vendor's operator upgrades the driver, and for two minutes afterwards.");
  field("attention", status.attention,
        "While the node needs a person, this is the reason of the Event that called one.");
  field("releasedAt", status.releasedAt, "When a person last ended a quarantine.");
  field("nodeDeletedAt", status.nodeDeletedAt,
        "When the Node was found to be deleted. It is set while there is no Node with this name.");
  field("intake", status.intake, "The node's latest intake.");
  field("idleCheck", status.idleCheck,
        "The state of the node's idle checks. It is set once a policy has enabled them.");
  field("answered", status.answered,
        "The number of the last spec.request that the controller acted on.");
  field("servedUid", status.servedUid,
        "The UID of the Node, once Farrier has seen it run a GPU job.");
  field("rmaSince", status.rmaSince,
        "When the node was marked for return to its vendor. It is set only while that mark stays.");
  field("serials", status.serials,
        "The last serial number seen at each PCI address, so that a GPU that comes back is not "
        "taken for a new one.");
  field("recorded", status.recorded,
        "A hash of what the controller last wrote to the GpuRecords of this node's GPUs.");
  field("recordedTests", status.recordedTests,
        "The UIDs of the GpuTests whose results are already in those GpuRecords.");
  field("power", status.power,
        "The node's power twin. It is set while a policy or a budget covers the node's power. An "
        "unknown value is absent.");
  field("dismissedAt", status.dismissedAt,
        "When a person last overrode faults. A fault that is logged after this time counts again.");
  field("disruptedSince", status.disruptedSince,
        "The start of the fault that caused the last drain or remedy. It is kept while the breaker "
        "counts that fault.");
  field("endsWithFault", status.endsWithFault,
        "True if the quarantine is only for temporary faults, and so ends when they do.");
  field("notUnderstood", status.notUnderstood,
        "Says which of the node's objects has a value from a later release of Farrier.");
  field("drift", status.drift, "Each way in which the node differs from its policy's spec.expect.");
  field("notReadySince", status.notReadySince,
        "Since when the Node has not been Ready. It is absent while the Node is Ready.");
  field("cordoned", status.cordoned, "True while someone other than Farrier cordons the Node.");
  field("holds", status.holds, "The node's last 10 holds, oldest first.");
  field("retestedAt", status.retestedAt,
        "When all the node's GPUs first passed a test after a person had put it in service "
        "untested.");
  field("downAloneSince", status.downAloneSince,
        "Since when the Node has not been Ready for no known reason. It is absent while other "
        "nodes that went down at the same time are down too.");
  field("deadInBoot", status.deadInBoot,
        "Set to the ID of the Node's boot, once the Node has been down alone for deadNodes.after.");
  field("signalsSince", status.signalsSince,
        "When the controller first saw each mapped label or taint that the Node has.");
  field("work", status.work, "The node's last 10 pieces of planned work, oldest first.");
  field("inMaintenance", status.inMaintenance,
        "True while the node is out of service for planned work, and has had no fault.");
  field("disposable", status.disposable,
        "True if a cloud or an autoscaler manages the machine. Once such a Node is deleted, it "
        "needs no person.");
  field("replacements", status.replacements,
        "The last 10 replacements that Farrier ordered for a node of this name, oldest first.");
  field("replaces", status.replaces, "The Remediation whose replacement this Node is taken to be.");
  field("returnedGpus", status.returnedGpus,
        "The serial numbers of this node's GPUs that failed in a node that was then replaced.");
  field("testSpeeds", status.testSpeeds,
        "The speeds of the slowest GPU in the node's last test, by recipe and figure.");
};

}  // namespace farrier::codec
