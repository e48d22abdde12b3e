// The wait for a person who must look at the node, or work on it.
#include "base/text.h"
#include "decide/repair/steps.h"

namespace farrier::decide::steps {

// A Workflow may reboot the node the moment it goes on, so its repair keeps its step and its slot.
Decision askPerson(Progress& repair, std::string_view why) {
  constexpr std::size_t kMaxBytesInEvent = 750;
  RemediationStatus& status = repair.status;
  ++status.pauses;
  status.awaitsResume = true;
  const auto next = fmt::format("Then run `farrier resume {0}`, or `farrier abort {0}` to give up.",
                                repair.at.name);
  const bool inWorkflow = status.workflow && !status.workflow->over;
  return repair.enter(
      inWorkflow ? Step::Workflow : Step::Person, fmt::format("{} {}", why, next),
      callPerson("PersonNeeded", fmt::format("{} {}", shorten(why, kMaxBytesInEvent), next)));
}

Decision askForPhysicalAction(Progress& repair, const Mapping& mapping) {
  repair.status.attended = true;
  const std::string advice = printable(trim(mapping.notifyRemediationMessage));
  return askPerson(
      repair, fmt::format("The node is drained, and {} needs a person. {}", mapping.nodeCondition,
                          advice.empty() ? "Have its hardware inspected." : advice));
}

// The fault is not looked at: it may well clear while someone's hands are still in the machine.
Decision person(Progress& repair) {
  RemediationStatus& status = repair.status;
  const bool resumed = repair.remediation.spec.resumed == status.pauses;
  if (!resumed && !repair.isLabelled(kResumeLabel)) {
    if (!repair.isOverdue()) return repair.storeThen({.wakeAt = status.deadline});
    return repair.fail("Gave up waiting for a person to resume the repair.",
                       status.reason.substr(0, status.reason.rfind(" Then run ")));
  }
  status.awaitsResume = false;
  repair.note(Step::Resume, "A person resumed the repair.");
  return status.step == Step::Workflow ? repair.enter(Step::Workflow, "The Workflow goes on.")
                                       : repair.enter(Step::Queue, "Queued for repair again.");
}

}  // namespace farrier::decide::steps
