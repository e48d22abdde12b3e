#pragma once

#include "decide/decision.h"
#include "decide/intake/gate.h"

namespace farrier::decide {

/// The state machine of one node's intake. A step edits `intake`, and then returns the result of
/// one of the transitions below, which stores the GpuNode's status if it has changed.
class IntakeMachine {
 public:
  IntakeMachine(const Situation& situation, Intake stored);

  const Situation& at;
  /// The policy's intake settings, or the defaults if the node has no policy.
  const IntakePolicy& rules;
  GpuNodeStatus status;
  Intake intake;

  /// Goes on to `step`, with a new deadline.
  Decision enter(IntakeStep step, Reason reason, std::optional<Notice> notice = {});
  /// Stays at this step, or fails if the deadline has passed.
  Decision wait(Reason waiting);
  /// Stays at this step, even after the deadline.
  Decision stay(Reason reason, std::optional<Notice> notice = {});
  /// Records the failure, and takes the next action in the policy's onFailure.
  Decision fail(const IntakeProblem& problem);
  /// Retries a burn-in that could not run. This does not use up an action of onFailure.
  Decision retryTest(std::string why, const std::string& test);
  /// Retries the intake, or repairs or quarantines the node.
  Decision applyFailureAction(IntakeAction action, const Reason& why);
  /// Goes to the first step that the node has not passed yet. The node must have passed the gate's
  /// checks.
  Decision goOn();
  void renewDeadline();

  [[nodiscard]] bool isOverdue() const { return intake.deadline && at.now >= *intake.deadline; }
  /// A name that no earlier test of the node has had.
  [[nodiscard]] std::string newTestName(std::string_view kind) const;
  /// The burn-in of an imported certificate, if it can stand in for one here.
  [[nodiscard]] const BurnIn* usableCertificate() const;
  [[nodiscard]] std::vector<std::string> railsToTest() const;
  [[nodiscard]] bool needsApproval() const;

 private:
  [[nodiscard]] bool hasBurntIn() const;
  [[nodiscard]] std::optional<Time> retryAt() const;
  [[nodiscard]] std::optional<Duration> timeAllowed() const;
  [[nodiscard]] Decision store(std::optional<Notice> notice = {}) const;
};

/// Whether the last burn-in could not run, and will be tried again.
bool awaitsRetry(const Intake& intake);

/// The steps that have files of their own.
Decision burnIn(IntakeMachine& machine);
Decision awaitBurnIn(IntakeMachine& machine);
Decision testFabric(IntakeMachine& machine);

}  // namespace farrier::decide
