#pragma once

#include "base/codec.h"
#include "model/job_record.h"
#include "model/wire/reason.h"

/// The JSON of a JobRecord.
namespace farrier::codec {

template <>
inline constexpr auto kFields<OwnerReference> = [](auto& owner, auto field) {
  field("apiVersion", owner.apiVersion, "The owner's API version.");
  field("kind", owner.kind, "The owner's kind.");
  field("name", owner.name, "The owner's name.");
  field("uid", owner.uid, "The owner's UID.");
};

template <>
inline constexpr auto kFields<Rank> = [](auto& rank, auto field) {
  field("pod", rank.pod, "The name of the pod.");
  field("uid", rank.uid, "The UID of the pod.");
  field("node", rank.node, "The node that the pod ran on.");
  field("gpus", rank.gpus, "The number of GPUs that the pod asked for, rounded up.");
  field("from", rank.from, "When the pod was given its node.");
  field("until", rank.until, "When the controller saw the pod end.");
  field("state", rank.state, "Stopped means that the pod was evicted or deleted while it ran.");
};

template <>
inline constexpr auto kFields<JobIncident> = [](auto& incident, auto field) {
  field("time", incident.time, "When it first happened while the rank ran.");
  field("node", incident.node, "The rank's node.");
  field("pod", incident.pod, "The rank's pod.");
  field("title", incident.title, "The fault and its device, or the planned work.");
  field("origin", incident.origin,
        "What caused it. Unknown means that either an application or the hardware can.");
  field("harm", incident.harm,
        "What it did to the rank. Possible means that a rank may or may not survive such a fault.");
  field("remediation", incident.remediation, "The name of the Remediation that dealt with it.");
};

template <>
inline constexpr auto kFields<RankDifference> = [](auto& difference, auto field) {
  field("time", difference.time, "When the difference was first seen.");
  field("node", difference.node, "The rank's node.");
  field("pod", difference.pod, "The rank's pod.");
  field("measure", difference.measure,
        "Throttling, Clock, Heat, Draw, PowerLimit, LinkRate, Errors or TestSpeed.");
  field("evidence", difference.evidence, "The readings at that time, for people.");
  field("pointsAtHardware", difference.pointsAtHardware,
        "False if the job's own work or a setting could explain the difference.");
};

template <>
inline constexpr auto kFields<Stall> = [](auto& stall, auto field) {
  field("from", stall.from, "When the last rank stopped working.");
  field("until", stall.until, "When the stall ended. It is absent while the job is stalled.");
  field("node", stall.node, "The odd rank's node. It is absent if all the ranks look the same.");
  field("pod", stall.pod, "The odd rank's pod.");
  field("evidence", stall.evidence, "What makes that rank the odd one, for people.");
};

template <>
inline constexpr auto kFields<Interruption> = [](auto& interruption, auto field) {
  field("from", interruption.from, "When the job lost a rank to a node's fault.");
  field("until", interruption.until, "When the job had as many GPUs again, or ended.");
  field("node", interruption.node, "The node with the fault.");
  field("gpus", interruption.gpus, "The number of GPUs that the job had before the fault.");
};

template <>
inline constexpr auto kFields<JobRecordStatus> = [](auto& status, auto field) {
  field("namespace", status.ns, "The job's namespace.");
  field("name", status.name, "The name of the job, such as that of its JobSet or its Job.");
  field("owner", status.owner, "The object that controls the job's newest pod.");
  reasonFields(status.verdict, field,
               "Whether anything points at the hardware, as a sentence for people.");
  field("startedAt", status.startedAt, "When the job's first rank was given its node.");
  field("endedAt", status.endedAt,
        "When the last rank ended. It is set once the job has had no pod for a minute.");
  field("ranks", status.ranks, "The job's pods with GPUs, up to 4,096.");
  field("cutShort", status.isCutShort,
        "True if ranks were left out. The oldest ranks that have ended go first.");
  field("compared", status.wasCompared, "True once the ranks' readings have been compared.");
  field("incidents", status.incidents, "The last 100 faults and repairs that the ranks met.");
  field("differences", status.differences, "Up to 64 ways in which a rank differed from the rest.");
  field("stalls", status.stalls, "The last 10 times that the job stalled.");
  field("interruptions", status.interruptions,
        "The last 500 times that a node's fault kept the job from working.");
};

}  // namespace farrier::codec
