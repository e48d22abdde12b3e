#pragma once

#include "decide/decision.h"
#include "decide/situation.h"

namespace farrier::decide {

/// An open Remediation and the moves that it can make. A step edits `status` as it likes and ends
/// with one move, which stores the status if it has changed.
class Progress {
 public:
  Progress(const Situation& situation, const Remediation& stored);

  const Situation& at;
  const Remediation& remediation;
  RemediationStatus status;

  /// Goes on to `step`, with a new deadline and a line in the timeline.
  Decision enter(Step step, std::string message);
  /// Stays, or fails with `advice` if the deadline has passed.
  Decision wait(std::string_view forWhat, std::string_view advice);
  /// Stays, with no deadline: for a node that is still in service.
  Decision watch(std::string reason);
  Decision pause(std::string_view why);
  /// Ends it with the node tainted, for a person to look at.
  Decision fail(std::string_view problem, std::string_view advice);
  Decision end(RepairPhase phase, std::string reason);
  /// Stores the status if it has changed, and otherwise gives `decision`.
  [[nodiscard]] Decision storeThen(Decision decision) const;

  void note(Step step, std::string message);

  /// The agent's word on this incident's reboot; null if it has none.
  [[nodiscard]] const OrderResult* rebootResult() const;
  [[nodiscard]] bool rebootStarted() const;
  [[nodiscard]] bool lacksApproval() const;
  [[nodiscard]] const TestProfile& testProfile() const;

 private:
  [[nodiscard]] Decision store(std::optional<Notice> notice = {}) const;
};

}  // namespace farrier::decide
