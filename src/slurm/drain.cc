#include "slurm/drain.h"

#include "base/text.h"
#include "decide/commands.h"
#include "decide/situation.h"

namespace farrier::slurm {
namespace {

constexpr auto kSlurmsOwnReasons = std::to_array<std::string_view>(
    {"Kill task failed", "Job step not running", "Prolog error", "Epilog error",
     "batch job complete failure", "Not responding", "Node unexpectedly rebooted", "reboot issued",
     "reboot complete", "reboot timed out", "gres/gpu", "Low RealMemory"});

bool isInPowerSaving(const SlurmNode& node) {
  return std::ranges::any_of(node.states,
                             [](const std::string& flag) { return flag.starts_with("POWER"); });
}

// A person's resume leaves the note as it was. If that has gone too, slurmctld has lost its state,
// and the node is drained again.
bool isResumedByHand(const NodeRecord& record, const SlurmNode& node,
                     const std::optional<Note>& note, const std::string& bootId) {
  const bool isNoteLost = !note || (record.hasNoted && !note->keepsOut);
  return !node.isOut() && record.hasDrained && !isNoteLost && record.drainHeldIn == bootId &&
         !isInPowerSaving(node);
}

void noteBootOfDrain(NodeRecord& record, const SlurmNode& node, const std::string& bootId) {
  if (!node.is("DRAIN") || node.is("REBOOT_ISSUED")) {
    record.drainHeldIn.clear();
  } else if (!node.is("NOT_RESPONDING")) {
    record.drainHeldIn = bootId;
  }
}

std::optional<Request> requestIn(std::string_view reason) {
  const std::string lower = lowercase(reason);
  std::string_view word = lower;
  return consume(word, kOwnPrefix) ? parseEnum<Request>(trim(word)) : std::nullopt;
}

void addTaint(NodeRecord& record, std::string_view key) {
  if (!record.marks.hasTaint(key))
    record.marks.taints.push_back({.key = std::string(key), .effect = "NoSchedule"});
}

/// Marks the node as a repair would have, so that it returns only after a test.
void takeOver(NodeRecord& record, std::string taintedFor, NodePhase phase) {
  addTaint(record, kTaintKey);
  record.marks.own.taints = {std::string(kTaintKey)};
  record.marks.taintedFor = std::move(taintedFor);
  record.marks.labels[std::string(kPhaseLabel)] = nameOf(phase);
}

// The count of attempts is lost with the record, so a new repair could reboot without end.
void recallFrom(const Note& note, const std::string& name, NodeRecord& record) {
  if (note.status.openIntake() != nullptr && note.status.phase != NodePhase::Quarantined)
    return addTaint(record, kIntakeTaintKey);
  takeOver(record, derivedName(name, std::to_string(note.status.incidents)),
           NodePhase::Quarantined);
}

Result<> askIntakeFor(IntakeAction action, GpuNode& gpuNode, const FleetPolicy& policy) {
  auto allowed = decide::checkIntakeStep(gpuNode, action);
  if (allowed) allowed = decide::checkIntakePolicy(policy, action);
  if (allowed) gpuNode.spec.request = decide::nextRequest(gpuNode, action, "");
  return allowed;
}

Result<> obeyInRepair(Request request, Remediation& repair) {
  Result<> allowed;
  if (request == Request::Approve) allowed = decide::checkApproval(repair);
  if (request == Request::Resume) allowed = decide::checkResume(repair);
  if (!allowed) return allowed;
  repair.spec.approved |= request == Request::Approve;
  repair.spec.aborted |= request == Request::Abort;
  if (request == Request::Resume) repair.spec.resumed = repair.status.person.pauses;
  return {};
}

Result<> obey(Request request, NodeRecord& record, GpuNode& gpuNode, const FleetPolicy& policy) {
  if (request == Request::Intake) {
    auto asked = askIntakeFor(IntakeAction::Start, gpuNode, policy);
    if (asked) addTaint(record, kIntakeTaintKey);
    return asked;
  }
  if (request == Request::Approve && decide::approvalIsForIntake(gpuNode))
    return askIntakeFor(IntakeAction::Approve, gpuNode, policy);
  if (request != Request::Retry) {
    Remediation* repair = record.keepsOut() ? record.openRemediation() : nullptr;
    return repair == nullptr ? fail("the node has no repair") : obeyInRepair(request, *repair);
  }
  if (decide::retryIsForIntake(gpuNode)) return askIntakeFor(IntakeAction::Retry, gpuNode, policy);
  if (const std::string why = policy.whyForbidden(); !why.empty()) return fail("{}", why);
  if (gpuNode.status.isQuarantined()) gpuNode.spec.retry = gpuNode.status.remediation;
  if (!record.keepsOut()) takeOver(record, "request", NodePhase::Repairing);
  return {};
}

}  // namespace

std::string reasonFor(Request request) {
  return fmt::format("{} {}", kOwnPrefix, nameOf(request));
}

bool isSlurmsOwnReason(std::string_view reason) {
  return std::ranges::any_of(kSlurmsOwnReasons,
                             [&](std::string_view start) { return reason.starts_with(start); });
}

bool isOwnDrain(const SlurmNode& node, bool ownsDrain) {
  return node.isOut() && (lowercase(node.reason).starts_with(kOwnPrefix) ||
                          (ownsDrain && isSlurmsOwnReason(node.reason)));
}

std::optional<Hold> holdOn(const SlurmNode& node, bool ownsDrain) {
  std::string_view reason = node.reason;
  consume(reason, kHoldPrefix);
  if (node.isOut() && !isOwnDrain(node, ownsDrain)) return Hold{shorten(reason, 200)};
  if (node.is("MAINTENANCE")) return Hold{"a maintenance reservation"};
  return std::nullopt;
}

std::string followPeople(NodeRecord& record, const SlurmNode& node, const std::optional<Note>& note,
                         const FleetPolicy* policy, const std::string& bootId) {
  const bool isOwn = isOwnDrain(node, record.ownsDrain());
  const bool noteDrains = note && note->keepsOut;
  if (isResumedByHand(record, node, note, bootId)) record.marks.taints.clear();
  if (!node.isOut() || (!isOwn && !record.keepsOut())) record.hasDrained = false;

  const auto request = isOwn ? requestIn(node.reason) : std::nullopt;
  if (isOwn && !record.keepsOut() && !record.hasDrained && noteDrains)
    recallFrom(*note, node.name, record);
  Result<> obeyed;
  if (request && record.gpuNode) {
    obeyed = policy == nullptr ? fail("no FleetPolicy selects the node")
                               : obey(*request, record, *record.gpuNode, *policy);
  }
  record.hasDrained |= isOwn && record.keepsOut();
  record.hasNoted = record.hasDrained && (record.hasNoted || noteDrains);
  record.isTakenOver = record.hasDrained && !isOwn;
  noteBootOfDrain(record, node, bootId);

  if (record.gpuNode) {
    // A drain that has Farrier's prefix, but that no agent made, is a person's.
    const bool isMade = record.hasDrained || (noteDrains && !request);
    record.gpuNode->spec.hold =
        isOwn && !isMade ? Hold{shorten(node.reason, 200)} : holdOn(node, record.ownsDrain());
  }
  return obeyed ? "" : fmt::format("\"{}\" is refused: {}", node.reason, obeyed.error().message);
}

std::string reasonOfDrain(const decide::Snapshot& snapshot) {
  const GpuNodeStatus status =
      snapshot.gpuNode == nullptr ? GpuNodeStatus() : snapshot.gpuNode->status;
  const Remediation* repair = snapshot.openRemediation();
  if (repair == nullptr && snapshot.node->taintedFor == status.remediation &&
      snapshot.node->isTainted())
    repair = snapshot.latestRemediation();
  const auto causes = repair == nullptr ? decide::openCauses(snapshot) : repair->status.causes;
  std::string what =
      causes.empty() ? "out of service until it passes a test" : decide::summarise(causes);
  if (snapshot.node->hasTaint(kIntakeTaintKey)) what = "a new node in burn-in";
  if (status.phase == NodePhase::Quarantined || status.phase == NodePhase::Rma) {
    what = "quarantined, " + what;
  } else if (!status.attention.empty() && snapshot.node->isTainted()) {
    what = fmt::format("needs a person ({}), {}", status.attention, what);
  }
  // scontrol would drop a quotation mark at the end, and the reason would never match.
  std::erase(what, '"');
  return fmt::format("{} {}", kOwnPrefix, trim(shorten(printable(what), 200)));
}

std::vector<std::string> changesToDrain(const NodeRecord& record, const SlurmNode& node,
                                        const std::optional<Note>& note, bool wantsDrain,
                                        const std::string& reason) {
  const bool isOwn = isOwnDrain(node, record.ownsDrain());
  // A resume would cancel the reboot, which may be a person's.
  if (node.isOut() && node.isRebooting()) return {};
  // A reboot leaves the node DOWN with no DRAIN, and ReturnToService=2 would end that. A person's
  // drain is lost in the same way, so it is put back with their reason.
  const bool lacksDrain = wantsDrain && !node.is("DRAIN");
  if (node.isOut() && !isOwn) {
    if (!lacksDrain || !record.hasDrained || node.is("FAIL") || node.reason.empty()) return {};
    return {"State=DRAIN", "Reason=" + node.reason};
  }
  if (lacksDrain) return {"State=DRAIN", "Reason=" + reason};
  if (!wantsDrain) {
    const bool isMade = record.hasDrained || (note && note->keepsOut && !requestIn(node.reason));
    // Slurm refuses to resume a node until its slurmd has registered with all that it should have.
    if (!isOwn || !isMade || node.is("INVALID_REG")) return {};
    return {"State=RESUME"};
  }
  if (node.reason == reason) return {};
  return {"Reason=" + reason};
}

}  // namespace farrier::slurm
