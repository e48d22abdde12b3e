// The choice of a remedy, and of the next when one does not work.
#include "base/text.h"
#include "decide/repair/ladder.h"
#include "decide/repair/steps.h"

namespace farrier::decide::steps {
namespace {

Decision begin(Progress& repair, Rung rung) {
  const Situation& at = repair.at;
  RemediationStatus& status = repair.status;
  status.rung = rung;
  status.treated = false;
  status.rebootFrom = at.node->bootId;
  status.gpus.clear();
  if (rung == Rung::Reboot)
    return repair.enter(Step::Reboot, "The node is drained. Ordering a reboot.");
  if (rung == Rung::PowerCycle) {
    return repair.enter(
        Step::PowerCycle,
        fmt::format("The node is drained. Asking {} for a power cycle.", bmcAddress(at)));
  }
  status.gpus = faultyGpus(at);
  return repair.enter(
      Step::Reset, fmt::format("Nothing that a reset would kill is left. Ordering a reset of {}.",
                               join(resetWith(status.gpus, at.report->status.gpus))));
}

}  // namespace

Decision treat(Progress& repair) {
  const Situation& at = repair.at;
  RemediationStatus& status = repair.status;
  if (const Cause* grave = findBy(at.causes, &Cause::action, Action::Inspect)) {
    return repair.fail(fmt::format("The node is drained, but no reboot mends {}.", grave->title),
                       grave->advice.empty() ? "Have its hardware inspected." : grave->advice);
  }
  if (const Mapping* mapping = at.workflowMapping(); mapping != nullptr && !status.workflow)
    return beginWorkflow(repair, *mapping);
  if (const Mapping* mapping = at.physicalMapping(); mapping != nullptr && !status.attended)
    return askForPhysicalAction(repair, *mapping);
  if (!usesLadder(at) && !status.owesRemedy) {
    status.treated = true;
    return repair.enter(Step::Ready, "The node is drained, and the policy skips the reboot.");
  }

  const auto rung = nextRung(at, status);
  if (!rung) {
    return repair.fail(
        fmt::format("The node is drained. It has {} again, and every remedy has been tried.",
                    summarise(at.causes)),
        "Have its hardware inspected.");
  }
  if (at.node->bootId.empty()) {
    return repair.wait("for the kubelet to report a boot id, without which no reboot can be proved",
                       "Check the node's kubelet.");
  }
  return begin(repair, *rung);
}

Decision climb(Progress& repair, std::string_view problem, std::string_view advice,
               Aftermath aftermath) {
  RemediationStatus& status = repair.status;
  repair.noteTried();
  const auto next = nextRung(repair.at, status);
  const bool onLadder = !status.tried.empty() || usesLadder(repair.at);
  if (!next || !onLadder) return repair.fail(problem, advice);

  // A reboot that was only slow may still come, and then nothing more is needed.
  if (status.treated || status.rung != Rung::Reboot) status.rebootFrom.clear();
  status.rung = Rung::None;
  status.treated = false;
  status.owesRemedy = status.owesRemedy || aftermath == Aftermath::Damage;
  status.validatedBoot.clear();
  const auto message = fmt::format("{} Next is {}.", problem, describe(*next));
  // A repair that waits in the queue has no slot to carry on with.
  return repair.enter(status.holdsSlot() ? Step::Drain : Step::Queue, message,
                      Notice{true, "Escalating", message});
}

Decision waitOrClimb(Progress& repair, std::string_view forWhat, std::string_view advice,
                     Aftermath aftermath) {
  if (!repair.isOverdue() || repair.status.rung == Rung::None) return repair.wait(forWhat, advice);
  return climb(repair, fmt::format("Gave up waiting {}.", forWhat), advice, aftermath);
}

// The slot is kept in each case: the agent may have begun before it sees the order go.
std::optional<Decision> reconsider(Progress& repair) {
  const Situation& at = repair.at;
  const RemediationStatus& status = repair.status;
  if (at.causes.empty() && !status.owesRemedy)
    return repair.enter(Step::Ready, "The fault no longer shows, so the order is withdrawn.");

  const bool needsPerson = findBy(at.causes, &Cause::action, Action::Inspect) != nullptr ||
                           (at.physicalMapping() != nullptr && !status.attended);
  const bool otherGpus = status.rung == Rung::Reset && status.gpus != faultyGpus(at);
  if (needsPerson || otherGpus || nextRung(at, status) != status.rung)
    return repair.enter(Step::Drain, "Another remedy is called for, so the order is withdrawn.");
  if (!podsInTheWay(repair).empty())
    return repair.enter(Step::Drain, "A pod has arrived on the node, so the order is withdrawn.");
  return std::nullopt;
}

}  // namespace farrier::decide::steps
