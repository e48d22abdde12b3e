#pragma once

#include "model/gpu_test.h"
#include "model/node_report.h"
#include "model/reason.h"

/// The state of a new node's intake, as its GpuNode stores it.
namespace farrier {

enum class IntakeStep : std::uint8_t {
  Gate,
  Queue,
  BurnIn,
  Fabric,
  Approval,
  Release,
  Repair,
  Quarantined,
  Done
};
constexpr auto enumNames(IntakeStep /*tag*/) {
  return std::array{"Gate",    "Queue",  "BurnIn", "Fabric", "Approval",
                    "Release", "Repair", "Held",   "Done"};
}

/// Whether a node at this step has yet to pass its burn-in.
constexpr bool owesBurnIn(IntakeStep step) {
  return step == IntakeStep::Gate || step == IntakeStep::Queue || step == IntakeStep::BurnIn ||
         step == IntakeStep::Repair;
}

/// What a person may ask for. A policy's onFailure may use only Retry, Repair, Quarantine and Rma.
enum class IntakeAction : std::uint8_t {
  Unknown,
  Retry,
  Repair,
  Quarantine,
  Rma,
  Start,
  Approve,
  Waive,
  ClearRma
};
constexpr auto enumNames(IntakeAction /*tag*/) {
  return std::array{"Unknown", "Retry",   "Repair", "Quarantine", "RMA",
                    "Start",   "Approve", "Waive",  "ClearRma"};
}

/// A burn-in, and the hardware that it was for.
struct BurnIn {
  std::string test;
  std::string recipe;
  std::string framework;
  Time startedAt;
  std::optional<Time> passedAt;
  std::string bootId;
  std::vector<Gpu> gpus;
  std::string certificate;

  bool operator==(const BurnIn&) const = default;
};

struct RailResult {
  std::string rail;
  Verdict verdict = Verdict::Inconclusive;
  std::optional<double> gigabits;

  bool operator==(const RailResult&) const = default;
};

/// One trial of a FabricTest, as one of its two nodes saw it.
struct Pairing {
  std::string partner;
  std::string test;
  std::vector<RailResult> rails;
  std::optional<Time> endedAt;
  std::string problem;

  bool operator==(const Pairing&) const = default;
};

/// A failure has this cause if the policy requires a fabric test and the node found no partner.
inline constexpr const char* kNoPartner = "NoPartner";

struct IntakeFailure {
  Time time;
  IntakeStep step = IntakeStep::Gate;
  std::string cause;
  std::string message;
  std::string test;
  IntakeAction action = IntakeAction::Unknown;

  bool operator==(const IntakeFailure&) const = default;
};

struct Intake {
  IntakeStep step = IntakeStep::Gate;
  Reason reason;
  std::string policy;
  std::string nodeUid;
  Time startedAt;
  Time since;
  std::optional<Time> deadline;
  bool halted = false;

  std::optional<BurnIn> burnIn;
  bool needsOwnBurnIn = false;
  std::vector<Nic> nics;
  std::vector<std::string> rails;
  std::vector<Pairing> pairings;
  std::string fabricNote;

  std::vector<IntakeFailure> failures;
  std::int64_t answersUsed = 0;
  std::int64_t incident = 0;
  std::string rebootFrom;
  bool waived = false;
  std::string fabricTest;
  std::string fabricDoubt;
  bool passedCollective = false;

  [[nodiscard]] bool isOpen() const { return step != IntakeStep::Done; }
  [[nodiscard]] bool hasPassed() const {
    return !waived && (step == IntakeStep::Release || !isOpen() ||
                       (step == IntakeStep::Approval && !railsAreInDoubt()));
  }
  /// The first time that a fabric test ran and did not pass; null if there was none.
  [[nodiscard]] const IntakeFailure* fabricFailure() const;
  /// The node failed a fabric test earlier, and the test could not be run again.
  [[nodiscard]] bool railsAreInDoubt() const {
    return !fabricNote.empty() && fabricFailure() != nullptr;
  }
  [[nodiscard]] bool hasPassedFabric() const;
  /// The rails that have passed with some partner.
  [[nodiscard]] std::vector<std::string> goodRails() const;
  /// When intake last found something wrong with the hardware; unset if it never did.
  [[nodiscard]] std::optional<Time> lastFaultAt() const;
  bool operator==(const Intake&) const = default;
};

/// How the GPUs that a node has differ from those that were `tested`, by serial; empty if they
/// are the same. GPUs that have no serial are never known to be the same.
std::string differenceInSerials(const std::vector<Gpu>& tested, const std::vector<Gpu>& present);

}  // namespace farrier
