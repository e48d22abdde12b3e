#pragma once

#include <vector>

#include "model/fault.h"
#include "model/meta.h"

namespace farrier {

/// One reason to take a node out: an agent's fault, or a mapped node condition.
struct Cause {
  std::string id;
  /// The condition's type; empty for an agent's fault.
  std::string condition;
  std::string title;
  Action action = Action::None;
  std::string message;
  std::string advice;
  std::string rule;
  /// The log line, the reading, or the condition's message.
  std::string evidence;
  bool measured = false;
  Time since;

  bool operator==(const Cause&) const = default;
};

enum class Step : std::uint8_t {
  Detect,
  Taint,
  Approval,
  Queue,
  Drain,
  Reboot,
  Ready,
  Test,
  Settle,
  Release,
  Pause,
  End
};
constexpr auto enumNames(Step /*tag*/) {
  return std::array{"Detect", "Taint", "Approval", "Queue",   "Drain", "Reboot",
                    "Ready",  "Test",  "Settle",   "Release", "Pause", "End"};
}

enum class RepairPhase : std::uint8_t {
  Proposed,
  Queued,
  Draining,
  Paused,
  Repairing,
  Validating,
  Succeeded,
  Failed,
  Aborted
};
constexpr auto enumNames(RepairPhase /*tag*/) {
  return std::array{"Proposed",   "Queued",    "Draining", "Paused", "Repairing",
                    "Validating", "Succeeded", "Failed",   "Aborted"};
}

struct StepRecord {
  Step name = Step::Detect;
  Time time;
  std::string message;

  bool operator==(const StepRecord&) const = default;
};

struct DrainedPod {
  /// namespace/name.
  std::string name;
  std::string uid;
  /// Unset while the pod still runs.
  std::optional<Time> evictedAt;

  bool operator==(const DrainedPod&) const = default;
};

struct RemediationSpec {
  std::string nodeName;
  /// Counts a node's Remediations from 1.
  std::int64_t incident = 0;
  bool approved = false;
};

struct RemediationStatus {
  RepairPhase phase = RepairPhase::Proposed;
  /// What the repair waits for, or how it ended.
  std::string reason;
  Step step = Step::Detect;
  std::optional<Time> deadline;
  std::string nodeUid;
  std::string policy;
  std::string mode;
  std::vector<Cause> causes;
  std::vector<StepRecord> steps;
  std::vector<DrainedPod> pods;
  /// The boot that a reboot is to end.
  std::string rebootFrom;
  /// The remedy has been applied, so a fault from now on means that it did not work.
  bool treated = false;
  /// The boot that is being validated.
  std::string validatedBoot;
  std::string test;
  std::optional<Time> quietSince;
  /// A person removed the taint.
  bool overridden = false;

  [[nodiscard]] bool isOpen() const { return phase < RepairPhase::Succeeded; }
  [[nodiscard]] bool isPastTaint() const { return step != Step::Detect; }
  /// Whether it counts against maxUnavailable.
  [[nodiscard]] bool holdsSlot() const {
    return isOpen() && step >= Step::Drain && phase != RepairPhase::Queued;
  }
  bool operator==(const RemediationStatus&) const = default;
};

/// One incident on one node.
struct Remediation {
  static constexpr Resource kResource{kApiVersion, "Remediation", "remediations"};

  Meta meta;
  RemediationSpec spec;
  RemediationStatus status;

  /// One id for the whole incident, so that it never costs a second reboot.
  [[nodiscard]] std::string rebootOrderId() const { return meta.uid + "/reboot"; }
};

}  // namespace farrier
