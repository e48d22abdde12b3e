#pragma once

#include "base/codec.h"
#include "model/certificate.h"
#include "model/intake.h"
#include "model/schema/limits.h"
#include "model/wire/reason.h"
#include "model/wire/record.h"
#include "model/wire/test.h"

/// The JSON of a node's intake, and of its certificate.
namespace farrier::codec {

template <>
inline constexpr auto kFields<BurnIn> = [](auto& run, auto field) {
  field("test", run.test, "The name of the GpuTest.");
  field("recipe", run.recipe, "The recipe that the burn-in ran.");
  field("framework", run.framework, "The tool that ran the burn-in: builtin, or a vendor's tool.");
  field("startedAt", run.startedAt, "When the burn-in got its slot.");
  field("passedAt", run.passedAt,
        "When the burn-in passed. It is absent unless the burn-in passed.");
  field("bootId", run.bootId, "The ID of the boot in which the burn-in ran.");
  field("gpus", run.gpus, "The GPUs that the burn-in tested, as the NodeReport listed them.");
  field(
      "certificate", run.certificate,
      "The checksum of the certificate that the burn-in came from, if it ran in another cluster.");
};

template <>
inline constexpr auto kFields<RailResult> = [](auto& result, auto field) {
  field("rail", result.rail, "The name of the RDMA port, or of a collective's path.");
  field("verdict", result.verdict, "The result for this rail.", verdictOrder);
  field("gigabits", result.gigabits, "The measured rate of the slower direction, in Gb/s.");
};

template <>
inline constexpr auto kFields<Pairing> = [](auto& pairing, auto field) {
  field("partner", pairing.partner, "The node at the other end.");
  field("test", pairing.test, "The name of the GpuTest.");
  field("rails", pairing.rails, "One result for each rail that was tested.");
  field("endedAt", pairing.endedAt, "When the test ended.");
  field("problem", pairing.problem, "Why the test gave no usable result.");
};

template <>
inline constexpr auto kFields<IntakeFailure> = [](auto& failure, auto field) {
  field("time", failure.time, "When the failure happened.");
  field("step", failure.step, "The step of intake that failed.");
  field("cause", failure.cause,
        "The cause in one word, by which failures are counted, such as NicCount or Xid79.");
  field("message", failure.message, "What was wrong.");
  field("test", failure.test, "The name of the GpuTest that shows the failure.");
  field("action", failure.action, "What Farrier did about the failure.",
        oneOf("Retry|Repair|Quarantine|RMA"));
};

template <>
inline constexpr auto kFields<Intake> = [](auto& intake, auto field) {
  field("step", intake.step,
        "The step that intake has reached. Held means that the node is quarantined.");
  reasonFields(
      intake.reason, field,
      "What intake is waiting for, or why the node is quarantined, as a sentence for people.");
  field("policy", intake.policy, "The name of the FleetPolicy that this intake runs under.");
  field("nodeUid", intake.nodeUid, "The UID of the Node that was tainted for this intake.");
  field("startedAt", intake.startedAt, "When intake began.");
  field("since", intake.since, "When intake reached the present step.");
  field("deadline", intake.deadline, "When the present step stops waiting.");
  field("halted", intake.halted,
        "True while intake is stopped by its policy, a hold, a pause or a driver upgrade.");
  field("burnIn", intake.burnIn, "The burn-in that is running, or that ran last.");
  field("needsOwnBurnIn", intake.needsOwnBurnIn,
        "True if a burn-in from before this intake does not count.");
  field("nics", intake.nics,
        "The node's RDMA ports, as they were when the node last passed the step Gate.");
  field("rails", intake.rails, "The RDMA ports that must pass a network test.");
  field("pairings", intake.pairings, "The node's network tests, oldest first.");
  field("fabricNote", intake.fabricNote, "Why the rails were not tested.");
  field("failures", intake.failures, "The last ten failures, oldest first.");
  field("answersUsed", intake.answersUsed,
        "How many entries of the policy's onFailure this intake has used.");
  field("incident", intake.incident, "The number of the Remediation that intake is waiting for.");
  field("rebootFrom", intake.rebootFrom,
        "For a repair without a fault, the ID of the boot that the reboot must end.");
  field("waived", intake.waived, "True if a person released the node although it had not passed.");
  field("fabricTest", intake.fabricTest, "The name of the FabricTest that the node takes part in.");
  field("fabricDoubt", intake.fabricDoubt,
        "What the last FabricTest found, if it could not tell what is at fault.");
  field("passedCollective", intake.passedCollective,
        "True once the node has passed a FabricTest with the recipe collective.");
};

template <>
inline constexpr auto kFields<Certificate> = [](auto& certificate, auto field) {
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

}  // namespace farrier::codec
